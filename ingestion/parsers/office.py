"""What Word, Excel and PowerPoint files share."""

import io
import re
import zipfile

_STRICT = b"http://purl.oclc.org/ooxml/"
_STRICT_NAME = re.compile(re.escape(_STRICT) + rb"(\w+)/")


def transitional(data: bytes) -> bytes:
    """A "Strict Open XML" file in the ordinary namespaces, which are the only ones that the libraries know."""
    source = zipfile.ZipFile(io.BytesIO(data))
    if _STRICT not in source.read("_rels/.rels"):
        return data
    converted = io.BytesIO()
    with zipfile.ZipFile(converted, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            if name.endswith((".xml", ".rels")):
                content = _STRICT_NAME.sub(rb"http://schemas.openxmlformats.org/\1/2006/", content)
            target.writestr(name, content)
    return converted.getvalue()
