"""What the functions of the standard libraries, and of a few common others, do. Keyed by qualified name."""

from typing import Literal

from demur.model.library_types import members

#: `pure` only computes. `reads` looks at the world. `output` writes to a standard stream, and `log` to a log.
#: `mutates` changes an object or the process. `io` changes the world outside the process.
Effect = Literal["pure", "reads", "output", "log", "mutates", "io", "unknown"]

LOG_LEVELS = "debug info warn warning error exception critical fatal log trace success"
ADDS = (
    *members("list", "append extend insert"),
    *members("set", "add update"),
    *members("dict", "update setdefault"),
    *members("collections.deque", "append appendleft extend"),
    *members("Array", "push unshift"),
    *("Map.set", "Set.add"),
)
REMOVES = (
    *members("list", "pop remove clear"),
    *members("set", "pop remove discard clear"),
    *members("dict", "pop clear"),
    *members("collections.deque", "pop popleft clear"),
    *members("Array", "pop shift"),
    *members("Map", "delete clear"),
    *members("Set", "delete clear"),
)
#: They change their first argument.
SETTERS = (
    *members("builtins", "setattr delattr"),
    *members("Object", "assign defineProperty defineProperties"),
    *members("Reflect", "set defineProperty"),
)
PROCESS_SETTERS = (
    *members("os", "chdir umask putenv"),
    *members("sys", "setrecursionlimit setswitchinterval settrace setprofile set_int_max_str_digits"),
    *("signal.signal", "locale.setlocale", "logging.basicConfig"),
    *("dotenv.load_dotenv", "dotenv.config", "django.setup"),
)
#: Computations with many other spellings. An unresolved callee is guessed to be its namesake here.
COMMON_PURE = (
    *members("builtins", "len str repr int float bool bytes list tuple set frozenset dict range enumerate"),
    *members("builtins", "zip map filter reversed sorted sum min max abs round any all next iter isinstance"),
    *members("builtins", "issubclass hasattr getattr callable type id hash format divmod pow ord chr hex"),
    *members("builtins", "vars super slice"),
    *members("functools", "reduce partial"),
    *members("itertools", "chain chain.from_iterable"),
    *members("collections", "defaultdict Counter OrderedDict deque"),
    *members("operator", "itemgetter attrgetter"),
    *members("copy", "copy deepcopy"),
    *members("dict", "get keys values items fromkeys copy"),
    *members("list", "index count copy"),
    *members("set", "union intersection difference copy"),
    *members("str", "join split rsplit splitlines partition rpartition strip lstrip rstrip lower upper"),
    *members("str", "casefold title capitalize replace startswith endswith removeprefix removesuffix find"),
    *members("str", "rfind isdigit encode"),
    *members("re", "match search fullmatch compile Match.group Match.groups"),
    *members("os.path", "dirname basename splitext"),
    *members("pathlib", "Path Path.joinpath"),
    *members("typing", "cast TypeVar"),
    *members("dataclasses", "field asdict"),
    *members("gettext", "gettext ngettext"),
    *("bytes.decode", "json.dumps", "asyncio.gather", "logging.getLogger"),
    *members("Array", "entries indexOf lastIndexOf findIndex findLast includes some every flat flatMap"),
    *members("Array", "concat at from of isArray map filter find reduce slice join keys values"),
    *members("String", "replaceAll substring substr charAt charCodeAt trim trimStart trimEnd padStart"),
    *members("String", "startsWith endsWith padEnd toLowerCase toUpperCase toString repeat"),
    *members("Object", "fromEntries freeze hasOwn hasOwnProperty keys values entries"),
    *members("Map", "get has keys values entries"),
    *members("Function", "bind call apply"),
    *members("Math", "floor ceil trunc"),
    *members("RegExp", "test exec"),
    *members("Promise", "resolve reject all allSettled race"),
    *members("react", "useMemo useCallback"),
    *"Map Set Number String Boolean Array Object Symbol Promise parseInt parseFloat require import".split(),
    *("Number.toFixed", "Set.has", "JSON.stringify", "path.extname", "util.promisify"),
)
_PATH_READS = (
    "exists is_file is_dir stat glob rglob iterdir read_text read_bytes cwd home resolve open samefile"
)
_PATH_WRITES = "write_text write_bytes mkdir rmdir unlink rename replace touch chmod symlink_to hardlink_to"
_FS_READS = "readFile readdir stat lstat access realpath readlink exists"
_FS_WRITES = (
    "writeFile appendFile mkdir mkdtemp rm rmdir unlink rename copyFile cp chmod symlink link truncate"
)


def _file_system(names: str) -> list[str]:
    forms = ("fs.{}", "fs.{}Sync", "fs.promises.{}")
    return [form.format(name) for name in names.split() for form in forms]


#: A name that ends in a dot stands for every member of that module or class which is not listed itself.
_NAMES: dict[Effect, list[str]] = {
    "pure": [
        *COMMON_PURE,
        *members("builtins", "ascii oct bin dir object complex bytearray"),
        *"str. bytes. int. float. tuple. frozenset. math. cmath. re. string. textwrap. statistics.".split(),
        *"itertools. functools. collections. typing. typing_extensions. dataclasses. fractions.".split(),
        *"base64. os.path. posixpath. pathlib.PurePath. contextlib.nullcontext operator.index".split(),
        *"os.fspath pprint.pformat String. Number. Math. path. structuredClone Object.seal".split(),
        *members("pathlib.Path", "with_name with_stem with_suffix relative_to as_posix"),
    ],
    "reads": [
        *members("os", "getcwd getenv getpid listdir scandir stat walk"),
        *members("os.path", "exists isfile isdir islink getsize getmtime"),
        *members("pathlib.Path", _PATH_READS),
        *members("io.IOBase", "read readline readlines tell"),
        *members("time", "time monotonic perf_counter"),
        *("datetime.datetime.now", "Date.now", "Math.random", "shutil.which", "inspect."),
        *_file_system(_FS_READS),
    ],
    "output": [
        *("builtins.print", "pprint.pprint", "click.echo", "click.secho", "typer.echo", "rich.print"),
        *members("sys.stdout", "write writelines flush buffer.write"),
        *members("sys.stderr", "write writelines flush buffer.write"),
        *("console.log", "console.table", "process.stdout.write", "process.stderr.write"),
    ],
    "log": [
        *members("logging", LOG_LEVELS),
        *members("logging.Logger", LOG_LEVELS),
        *members("loguru.logger", LOG_LEVELS),
        *("console.", "warnings.warn", "traceback.print_exc"),
    ],
    "mutates": [
        *(*ADDS, *REMOVES, *SETTERS, *PROCESS_SETTERS),
        *members("list", "sort reverse"),
        *members("Array", "sort reverse splice fill"),
        *members("heapq", "heappush heappop heapify"),
        *("bisect.insort", "random.shuffle", "functools.update_wrapper"),
    ],
    "io": [
        *members("os", "replace rename remove unlink rmdir mkdir makedirs chmod chown link symlink truncate"),
        *members("os", "fsync write system kill"),
        *members("pathlib.Path", _PATH_WRITES),
        *members("io.IOBase", "write writelines flush truncate close"),
        *members("sqlite3.Connection", "execute executemany executescript commit rollback close"),
        *"shutil. subprocess. json.dump pickle.dump urllib.request.urlopen child_process. fetch".split(),
        *members("requests", "get post put patch delete request"),
        *members("httpx", "get post put patch delete request"),
        *members("axios", "get post put patch delete request"),
        *_file_system(_FS_WRITES),
    ],
}
EFFECTS = {name: effect for effect, names in _NAMES.items() for name in names}
