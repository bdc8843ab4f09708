"""How the log stores the JSON of candidates and decisions. In SQL, `unpacked(body)` gives it back.

A body is one zlib stream, and then the low bytes of the record's 16-bit vectors, which are noise.
The stream has a line of the vectors' sizes, the JSON without them, and their high bytes.
"""

import re
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from itertools import accumulate, pairwise

from rehear_streams.domain.errors import StoreError

_VECTORS_FIELD = '"vectors":['
_LAST_FIELD = re.compile(r'"[\w=-]*"(,"[\w=-]*")*\]\}')
_WINDOW_BITS, _MEMORY_LEVEL = 13, 5
"""Records are short, and setting up zlib's larger buffers would cost more than compressing."""
_DICTIONARY = (
    b'{"outcome":"rejected","reason":"it is unlikely to last: probability 0."merged","reason":'
    b'"it restates m_"status":"superseded","since":"by":"m_"wrong":false}"role":"assistant",'
    b'"},"policy":"p_","epoch":-1,"decisions":[{"outcome":"accepted","reason":"it asserts '
    b'something new","claim":{"start":0,"end":},"memory_id":"m_","changes":[],"conflicts_with":[],'
    b'"marks":[],"holds":[]}],"withheld":[],"unverified":[],"denied":false}'
    b'{"v":2,"space":"","generation":1,"position":,"previous":,"event":{"v":1,"type":'
    b'"turn_recorded","space":"","origin":{"id":"t_","session":null,"role":"user","speaker":null,'
    b'"source":null,"at":"20","recorded_at":"20Z"},"text":"","metadata":{},"statement":null},'
    b'"extractor":"tagger/","embedder":{"name":"Xenova/all-MiniLM-L6-v2","fingerprint":"",'
    b'"dimensions":384},"repeat":null,"regions":[{"start":0,"end":,"trust":"user","vector":null}],'
    b'"suspects":[],"passages":[{"start":0,"end":,"trust":"user","vector":0,"imagined":false}],'
    b'"claims":[{"start":0,"end":,"trust":"user","vector":1,"text":"","kind":"fact","subject":null,'
    b'"about":"speaker","sender":null,"score":0.9,"change":0.0,"critical":0.0,"forgets":false,'
    b'"importance":0.5,"stated":false,"key":null,"pinned":false,"expires":null,"holds_from":null,'
    b'"leans_on":[]}],"judge":"judge/","judgements":[{"start":0,"end":,"other":{"turn_id":"t_",'
    b'"start":0,"end":},"ends":0.0,"restates":0.0}],"vectors":['
)
"""Part of the stored format: with one byte changed, no log could be read."""


def packed(record: str) -> bytes:
    before, field, after = record.rpartition(_VECTORS_FIELD)
    vectors = []
    if field and _LAST_FIELD.fullmatch(after):
        record = before + field
        vectors = [urlsafe_b64decode(vector) for vector in after[1:-3].split('","')]
    sizes, numbers = " ".join(str(len(vector)) for vector in vectors), b"".join(vectors)
    stream = zlib.compressobj(wbits=_WINDOW_BITS, memLevel=_MEMORY_LEVEL, zdict=_DICTIONARY)
    parts = [stream.compress(f"{sizes}\n{record}".encode())]
    if numbers:
        # A new block, so that text and numbers each have a code of their own.
        parts += stream.flush(zlib.Z_BLOCK), stream.compress(numbers[1::2])
    return b"".join([*parts, stream.flush(), numbers[::2]])


def unpacked(body: bytes) -> str:
    stream = zlib.decompressobj(zdict=_DICTIONARY)
    try:
        line, _, rest = stream.decompress(body).partition(b"\n")
        if not (sizes := [int(size) for size in line.split()]):
            return rest.decode()
        numbers = bytearray(sum(sizes))
        cut = len(rest) - len(numbers) // 2
        numbers[::2], numbers[1::2] = stream.unused_data, rest[cut:]
    except (zlib.error, ValueError) as error:
        raise StoreError(f"a record of the log is damaged ({error}); restore a backup") from error
    spans = pairwise(accumulate(sizes, initial=0))
    vectors = b'","'.join(urlsafe_b64encode(numbers[start:end]) for start, end in spans)
    return (b'%b"%b"]}' % (rest[:cut], vectors)).decode()
