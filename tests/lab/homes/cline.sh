# shellcheck shell=bash
# Cline. Its settings name the model, since OPENAI_* variables would reach the other agents too.
export CLINE_NO_AUTO_UPDATE=1 CLINE_TELEMETRY_DISABLED=1 CLINE_DISABLE_CLINE_PASS_NOTICE=1
# Its shared daemon listens on a fixed port, so each scripted model gets one of its own.
export CLINE_HUB_PORT=$((10000 + ${LAB_URL##*:} % 20000))
mkdir -p "$HOME/.cline/data/settings"
# It runs every tool unasked by default; here it asks, so that RUN blocks.
[[ -f $HOME/.cline/data/settings/global-settings.json ]] ||
  echo '{"toolAutoApprove": false}' >"$HOME/.cline/data/settings/global-settings.json"
[[ -f $HOME/.cline/data/settings/providers.json ]] || cat >"$HOME/.cline/data/settings/providers.json" <<JSON
{
  "version": 1,
  "lastUsedProvider": "openai-compatible",
  "providers": {
    "openai-compatible": {
      "settings": {"provider": "openai-compatible", "apiKey": "lab", "model": "lab-model", "baseUrl": "$LAB_URL/cline/v1"},
      "updatedAt": "2026-01-01T00:00:00.000Z",
      "tokenSource": "manual"
    }
  }
}
JSON
