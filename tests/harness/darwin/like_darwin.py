"""Makes this Python see macOS. It runs as each of the plugin's processes starts.

The boot time and the host name change every second, and psutil fails on process 1. DARWIN_STEADY
turns those three off, since earlier releases cannot bear them.
"""

import errno
import importlib.machinery
import itertools
import os
import stat
import sys
import time
import types

_FRAMEWORK = "/opt/homebrew/Frameworks/Python.framework/Resources/Python.app/Contents/MacOS/Python"
_DEV_TTY = os.makedev(5, 0)
_SOL_LOCAL, _LOCAL_PEERPID = 0, 2


def begin():
    os.environ.setdefault("_PYTHON_SYSCONFIGDATA_NAME", _sysconfig_module())
    sys.platform = "darwin"
    sys.modules["inotify_simple"] = None
    # A Mac's Python has this module, which urllib imports there.
    sys.modules["_scproxy"] = types.SimpleNamespace(_get_proxy_settings=dict, _get_proxies=dict)
    sys.meta_path.insert(0, _ChangeOnImport())
    sys.addaudithook(_hide_proc)
    vars(os).pop("pidfd_open", None)
    _change_host_name()
    _stamp_every_write()


def _sysconfig_module():
    names = os.listdir(os.path.dirname(os.__file__))
    return min(name for name in names if name.startswith("_sysconfigdata_"))[: -len(".py")]


def _second():
    return 0 if os.environ.get("DARWIN_STEADY") else int(time.time())


def _hide_proc(event, arguments):
    if event in ("open", "os.listdir", "os.scandir") and str(arguments[0]).startswith("/proc"):
        reader = sys._getframe(1).f_globals["__name__"]
        if not reader.startswith(("psutil", __name__)):
            raise FileNotFoundError(errno.ENOENT, "macOS has no /proc", arguments[0])


def _change_host_name():
    real = os.uname()
    os.uname = lambda: os.uname_result(("Darwin", f"mac-{_second()}.local", "22.6.0", *real[3:]))


def _stamp_every_write():
    """On macOS each write changes a terminal's time. On Linux it does once in eight seconds."""
    real, long_ago = os.stat, itertools.count(os.getpid() * 16, 16)

    def like_devfs(path, **options):
        found = real(path, **options)
        is_terminal = isinstance(path, str) and path.startswith("/dev/pts/")
        if is_terminal and found.st_mtime > time.time() - 86400:
            os.utime(path, (found.st_atime, next(long_ago)))
            return real(path, **options)
        return found

    os.stat = like_devfs
    for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        supported.add(like_devfs)


def _change_ctypes(ctypes):
    ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libsystem.so"), ctypes.RTLD_GLOBAL)


def _change_signal(signal):
    vars(signal).pop("pidfd_send_signal", None)


def _change_socket(socket):
    credentials, real = vars(socket).pop("SO_PEERCRED"), socket.socket.getsockopt

    def getsockopt(self, level, option, *size):
        if (self.family, level, option) == (socket.AF_UNIX, _SOL_LOCAL, _LOCAL_PEERPID):
            level, option = socket.SOL_SOCKET, credentials
        return real(self, level, option, *size)

    socket.socket.getsockopt = getsockopt


def _change_selectors(selectors):
    class LikeKqueue(selectors.DefaultSelector):
        def register(self, fileobj, events, data=None):
            found = os.fstat(fileobj if isinstance(fileobj, int) else fileobj.fileno())
            if stat.S_ISCHR(found.st_mode) and found.st_rdev == _DEV_TTY:
                raise OSError(errno.EINVAL, "Invalid argument")
            return super().register(fileobj, events, data)

    selectors.DefaultSelector = LikeKqueue


def _change_psutil(psutil):
    process, linux = psutil._pslinux.Process, psutil._pslinux
    booted, since_boot = linux.boot_time(), process.create_time
    environ, open_files = process.environ, process.open_files
    psutil.LINUX, psutil.MACOS, psutil.OSX = False, True, True
    linux.boot_time = lambda: booted + _second() % 7 * 3
    at_import = linux.boot_time()

    def create_time(self, monotonic=False):
        started = booted + since_boot(self, monotonic=True)
        return started if monotonic else started + abs(at_import - linux.boot_time())

    @linux.wrap_exceptions
    def cmdline(self):
        if self.pid == 1 and _second():
            raise SystemError("proc_cmdline returned a result with an exception set")
        with open(f"/proc/{self.pid}/cmdline", "rb") as file:
            words = os.fsdecode(file.read()).removesuffix("\0").split("\0")
        is_python = os.path.basename(words[0]).startswith("python")
        return [_FRAMEWORK, *words[1:]] if is_python else words

    def environment(self):
        # Apple's own programs hide theirs. A new title leaves a gap where psutil stops reading.
        words = cmdline(self)
        is_apples = os.path.basename(words[0]).lstrip("-") in ("sh", "bash", "zsh")
        return {} if is_apples or words[-1] == "" else environ(self)

    class OpenFile:
        def __init__(self, file):
            self.path, self.fd = file.path, file.fd

    process.create_time, process.cmdline, process.environ = create_time, cmdline, environment
    process.open_files = lambda self: [OpenFile(file) for file in open_files(self)]


class _ChangeOnImport:
    """Importing these at the start would hide how long the plugin's own imports take."""

    def find_spec(self, name, path, target=None):
        if not (change := _CHANGES.get(name)):
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path, target)
        execute = spec.loader.exec_module

        def exec_module(module):
            before, sys.platform = sys.platform, "linux"
            try:
                execute(module)
            finally:
                sys.platform = before
            change(module)

        spec.loader.exec_module = exec_module
        return spec


_CHANGES = {
    "ctypes": _change_ctypes,
    "psutil": _change_psutil,
    "selectors": _change_selectors,
    "signal": _change_signal,
    "socket": _change_socket,
}
