"""What the standard libraries' names stand for, and the types of what their functions return."""


def members(owner: str, names: str) -> list[str]:
    """Return `owner.name` for each of the space-separated names."""
    return [f"{owner}.{name}" for name in names.split()]


#: A builtin class's members go by its bare name: `str.replace`.
BUILTIN_TYPES = {
    f"builtins.{name}": name
    for name in "str bytes bytearray int float bool list tuple set frozenset dict".split()
}
#: Other names of one thing.
SYNONYMS = {
    "fs/promises": "fs.promises",
    "assert/strict": "assert",
    "assert.strict": "assert",
    "io.open": "builtins.open",
    **dict.fromkeys(members("pathlib", "PosixPath WindowsPath"), "pathlib.Path"),
    **{
        f"typing.{name}": f"builtins.{name.lower()}" for name in ("List", "Dict", "Set", "FrozenSet", "Tuple")
    },
    **dict.fromkeys(members("typing", "IO TextIO BinaryIO"), "io.IOBase"),
}
_RETURNED_BY = {
    "logging.Logger": ["logging.getLogger", "logging.Logger.getChild", "logging.LoggerAdapter"],
    "io.IOBase": [
        *("builtins.open", "os.fdopen", "pathlib.Path.open", "codecs.open", "gzip.open"),
        *members("tempfile", "TemporaryFile NamedTemporaryFile"),
    ],
    "pathlib.Path": [
        "pathlib.Path",
        *members("pathlib.Path", "cwd home resolve absolute expanduser joinpath relative_to"),
        *members("pathlib.Path", "with_name with_stem with_suffix"),
    ],
    "re.Pattern": ["re.compile"],
    "sqlite3.Connection": ["sqlite3.connect"],
    "sqlite3.Cursor": members("sqlite3.Connection", "cursor execute"),
    "str": [
        *members("builtins", "repr format input chr"),
        *members("str", "strip lstrip rstrip lower upper title casefold replace format join"),
        *members("str", "removeprefix removesuffix"),
        *members("os.path", "join basename dirname abspath normpath realpath expanduser"),
        *("bytes.decode", "json.dumps", "re.sub", "re.Pattern.sub", "pathlib.Path.read_text", "os.getcwd"),
        "tempfile.TemporaryDirectory.__enter__",
    ],
    "bytes": ["str.encode", "pathlib.Path.read_bytes"],
    "list": ["builtins.sorted", "list.copy", *members("str", "split rsplit splitlines")],
    "dict": ["dict.copy", "dict.fromkeys"],
    "String": [
        *("String", "JSON.stringify", "Array.join"),
        *members("String", "trim trimStart trimEnd toLowerCase toUpperCase replace replaceAll slice"),
    ],
    "Array": [
        "String.split",
        *members("Array", "from of map filter slice concat flat flatMap sort toSorted"),
        *members("Object", "keys values entries"),
    ],
}
RESULT_TYPES = {function: result for result, functions in _RETURNED_BY.items() for function in functions}
