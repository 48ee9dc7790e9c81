"""Names that code may use without defining or importing them."""

import builtins

from demur.core.patterns import lazy_pattern

#: Builtins since 3.15. Code for an older Python imports them from libraries.
PYTHON_3_15 = frozenset({"frozendict", "sentinel"})
#: The running Python's, those of other versions and platforms, and those that tools inject.
PYTHON = (frozenset(dir(builtins)) - PYTHON_3_15) | frozenset(
    """ImportCycleError PythonFinalizationError WindowsError copyright credits exit help license quit
    reveal_type reveal_locals get_ipython display""".split()
)
#: Fine behind a test of the version.
PYTHON_2 = frozenset(
    """unicode basestring long xrange raw_input unichr file buffer cmp execfile reload reduce intern
    StandardError""".split()
)
#: Put there by `gettext.install`, Sphinx and profilers, unless the file used to define them.
PYTHON_INJECTED = frozenset("_ ngettext pgettext tags profile".split())

_JAVASCRIPT = frozenset(
    """this super import arguments globalThis window self global document navigator location history screen
    console process require module exports define eval isFinite isNaN parseFloat parseInt decodeURI
    decodeURIComponent encodeURI encodeURIComponent escape unescape setTimeout setInterval setImmediate
    clearTimeout clearInterval clearImmediate queueMicrotask structuredClone fetch atob btoa crypto
    performance alert confirm prompt open close closed print focus blur stop scroll scrollTo scrollBy scrollX
    scrollY pageXOffset pageYOffset innerWidth innerHeight outerWidth outerHeight screenX screenY
    devicePixelRatio visualViewport localStorage sessionStorage indexedDB caches cookieStore customElements
    addEventListener removeEventListener dispatchEvent postMessage importScripts requestAnimationFrame
    cancelAnimationFrame requestIdleCallback cancelIdleCallback getComputedStyle getSelection matchMedia
    createImageBitmap reportError onmessage onerror onload origin parent top opener frames event
    isSecureContext crossOriginIsolated speechSynthesis scheduler navigation trustedTypes clients
    registration skipWaiting registerProcessor sampleRate gc chrome browser google gtag dataLayer jQuery
    describe it test suite bench expect expectTypeOf assert assertType vi vitest jest jasmine chai sinon cy
    before after beforeEach afterEach beforeAll afterAll context specify setup teardown suiteSetup
    suiteTeardown xit fit xtest xdescribe fdescribe spyOn fail pending expectAsync onTestFailed
    onTestFinished page undefined any unknown never object bigint intrinsic const await async
    Object Function Array String Number Boolean Symbol BigInt Date RegExp Math JSON Intl Reflect Proxy Promise
    Map Set WeakMap WeakSet WeakRef FinalizationRegistry Iterator Atomics DataView ArrayBuffer Temporal
    SharedArrayBuffer Infinity NaN Error AggregateError EvalError RangeError ReferenceError SyntaxError
    TypeError URIError SuppressedError MediaError OverconstrainedError GeolocationPositionError
    QuotaExceededError Buffer BufferEncoding BufferSource NodeJS Deno Bun JSX React Cypress
    Request RequestInit RequestInfo Response ResponseInit Headers HeadersInit Body BodyInit FormData Blob
    File FileList FileReader Event EventTarget EventSource EventListener AbortController AbortSignal
    TextEncoder TextDecoder WebSocket Worker SharedWorker MessageChannel MessagePort BroadcastChannel
    Node NodeList Element Document Window Text Comment Range Selection Image Audio Option Location History
    Navigator Storage Cache Crypto CryptoKey SubtleCrypto JsonWebKey Algorithm Performance Notification
    Console Animation Touch Screen Plugin Lock Report Credential Permissions Clipboard ShadowRoot Attr
    Record Partial Required Readonly Pick Omit Exclude Extract NonNullable Parameters ReturnType Awaited
    ConstructorParameters InstanceType ThisType NoInfer Uppercase Lowercase Capitalize Uncapitalize
    PromiseLike ArrayLike Iterable IterableIterator Generator PropertyKey Disposable""".split()
)
_JAVASCRIPT_FAMILIES = lazy_pattern(
    r"\$|__|(HTML|SVG|CSS|DOM|RTC|IDB|GPU|XML|URL|Web[A-Z]|Media|Performance[A-Z]|Readonly|Async[GID])"
    r"|(Readable|Writable|Transform|Compression|Decompression|Text(En|De)coder)Stream"
    r"|(Big)?(Int|Uint|Float)\d+\w*Array$|(Mutation|Resize|Intersection)Observer"
    r"|(Custom|Message|Close|Error|Mouse|Keyboard|Pointer|Touch|Focus|Input|Drag|Progress|Fetch|Submit)Event"
)


def is_javascript_global(name: str) -> bool:
    return name in _JAVASCRIPT or bool(_JAVASCRIPT_FAMILIES.match(name))
