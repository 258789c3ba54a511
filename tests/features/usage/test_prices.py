import codecs
from datetime import datetime, timezone

import genai_prices
import pytest
from genai_prices.data import providers

from harness.spending import GPT, NOON, OPUS, SONNET, claude_call
from tmux_agents.agents.metering import CallSetting, ModelCall
from tmux_agents.features.usage.prices import PriceList
from tmux_agents.features.usage.totals import total_of

MOMENT = datetime(2026, 12, 20, 12, tzinfo=timezone.utc)


def cost_in_millionths(home, *words):
    return pytest.approx(home.usage(*words)["total"]["cost"] * 1e6)


def test_cache_reads_both_sorts_of_write_and_searches_have_their_own_prices(home):
    counts = {"cache_creation_input_tokens": 300, "server_tool_use": {"web_search_requests": 2}}
    counts["cache_creation"] = {"ephemeral_1h_input_tokens": 100}
    home.transcript("a", claude_call("a", **counts))

    assert cost_in_millionths(home) == 600 * 5 + 400 * 0.5 + 200 * 6.25 + 100 * 10 + 50 * 25 + 20000
    total = home.usage()["total"]
    assert (total["input"], total["cached"], total["cache_write"]) == (1300, 400, 300)


def test_each_call_is_priced_by_its_own_model_and_its_own_size(home):
    sizes = (150_000, 200_000, 200_001)
    counts = {"cache_read_input_tokens": 0, "output_tokens": 0}
    calls = (claude_call(str(n), model=SONNET, input_tokens=n, **counts) for n in sizes)
    home.transcript("a", *calls, claude_call("opus"))

    costs = home.rows("cost", "--by", "model")

    assert list(costs) == [SONNET, OPUS]
    assert costs == pytest.approx({SONNET: 0.35 * 3 + 0.200001 * 6, OPUS: 0.00445})


def test_codex_tier_of_service_applies_from_its_change_on(home):
    def line(kind, **payload):
        return {"timestamp": NOON, "ordinal": 0, "type": kind, "payload": payload}

    lines = [line("session_meta", id="a", model_provider="my-proxy")]
    for number, tier in enumerate(("default", "priority", None), 1):
        counts = {"input_tokens": 1000, "output_tokens": 0}
        total = {"input_tokens": 1000 * number, "output_tokens": 0}
        lines += [
            line("event_msg", thread_settings={"model": GPT, "service_tier": tier}),
            line("turn_context", model=GPT),
            line("token_usage_record", usage=counts, thread_token_usage=total),
        ]
    home.rollout("a", *lines)

    assert cost_in_millionths(home) == 1000 * (5 + 12.5 + 5)


@pytest.mark.parametrize("seller", ["anthropic", "openai", "google", "deepseek", "x-ai"])
def test_rates_give_what_the_library_itself_works_out(seller):
    prices, compared = PriceList({}), 0
    for model in next(each for each in providers if each.id == seller).models:
        for given, service in ((5000, None), (300_000, None), (5000, "fast")):
            counts = {"cache_read_tokens": 1000, "cache_write_tokens": 700, "output_tokens": 90}
            used = genai_prices.Usage(input_tokens=given, cache_write_1h_tokens=200, **counts)
            context = service and {"speed": service, "service_tier": service}
            try:
                theirs = genai_prices.calc_price(
                    used,
                    model.id,
                    provider_id=seller,
                    genai_request_timestamp=MOMENT,
                    price_context=context,
                )
            except LookupError:
                continue
            rates = prices.rates(CallSetting(model.id, seller, service), MOMENT.timestamp())
            ours = total_of([ModelCall(1, None, given, 1000, 90, 700, 200)], rates)
            assert ours.dollars == pytest.approx(float(theirs.total_price)), model.id
            compared += 1
    assert compared > 5


@pytest.mark.parametrize(
    "model", ["Claude-Opus-4-5-20251101", f"{OPUS}[1m]", f"anthropic/{OPUS}", f"gateway/x/{OPUS}"]
)
def test_model_is_known_under_its_other_names(home, model):
    home.transcript("a", claude_call("a", model=model))
    assert cost_in_millionths(home) == 4450


def test_unknown_model_has_no_cost_and_a_sum_says_what_it_lacks(home):
    home.transcript("a", claude_call("a"), claude_call("b", model="my-7.1b"))

    answer = home.usage("--by", "model")

    assert [(row["key"], row["cost"]) for row in answer["rows"]] == [
        (OPUS, 0.00445),
        ("my-7.1b", None),
    ]
    assert (answer["total"]["cost"], answer["total"]["unpriced"]) == (0.00445, 1050)
    assert '[prices."my-7.1b"]' in answer["warnings"][0]


@pytest.mark.parametrize(
    ("model", "table", "millionths"),
    [
        ("my-7.1b", "input = 1\noutput = 2.5", 1000 + 125),
        ("my-7.1b", "input = 1\noutput = 2\ncache_read = 0.25", 600 + 100 + 100),
        ("my-7.1b", "input = 0\noutput = 0", 0),
        (OPUS, "output = 1", 3000 + 200 + 50),
    ],
)
def test_own_prices_apply_at_once_however_the_file_was_saved(home, model, table, millionths):
    home.transcript("a", claude_call("a", model=model))
    home.usage()
    text = f'[prices."{model.upper()}"]\n\n{table}\n'.replace("\n", "\r\n")
    home.configure(codecs.BOM_UTF8.decode() + text)

    assert cost_in_millionths(home) == millionths
    assert home.usage()["warnings"] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[prices.gpt-5.5]\ninput = 1", ":1: prices.gpt-5.5 is not read as one model; put a name"),
        ('[prices.a]\ninput = "1"', ":2: prices.a.input must be dollars"),
        ("[prices.a]\ninput = -1", "must be dollars"),
        ("[prices.a]\ninput = nan", "must be dollars"),
        ("[prices.a]\ninput = true", "must be dollars"),
        ("[prices.a]\ncache_reads = 1", "did you mean cache_read?"),
        ('[prices."claude-opus-4.5"]\ninput = 1', f"matches no model; did you mean {OPUS}?"),
        ("[prices]\na = 1", "prices.a must be a table"),
    ],
)
def test_mistake_in_the_prices_is_named_and_the_list_prices_stay(home, text, cause):
    home.transcript("a", claude_call("a"))
    home.configure(text)

    answer = home.usage()

    assert cause in answer["warnings"][0]
    assert answer["total"]["cost"] == 0.00445


@pytest.mark.parametrize(
    ("model", "provider", "is_priced"),
    [
        (GPT, "my-gateway", True),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", None, True),
        ("gpt-oss-120b", "LMStudio", False),
        ("deepseek-r1:8b", "ollama", False),
        (f"openai/{GPT}:free", "my-gateway", False),
    ],
)
def test_local_and_free_models_have_not_their_makers_price(model, provider, is_priced):
    assert bool(PriceList({}).rates(CallSetting(model, provider), MOMENT.timestamp())) == is_priced
