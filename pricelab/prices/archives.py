"""The file inside a .gz or a .zip."""

import gzip
import io
import zipfile
import zlib

from pricelab.errors import InputError
from pricelab.prices.limits import MAX_BYTES, check_size

ZIP_MARK = b"PK\x03\x04"
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
# What zipfile and gzip raise for a damaged archive, a password or an unknown method.
DAMAGE = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError)


def unpacked(data: bytes) -> bytes:
    """Any other file comes back as it is, and so does a workbook, which is a zip too."""
    check_size(len(data))
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        elif data.startswith(ZIP_MARK):
            data = _only_member(zipfile.ZipFile(io.BytesIO(data))) or data
    except DAMAGE as error:
        raise InputError(f"the file is a damaged workbook or archive ({error}).") from None
    check_size(len(data))
    return data


def _only_member(archive: zipfile.ZipFile) -> bytes | None:
    check_size(sum(member.file_size for member in archive.infolist()))
    if _WORKBOOK_PARTS & set(archive.namelist()):
        return None
    # A Mac adds files of its own to every zip.
    names = [name for name in archive.namelist() if not name.endswith(("/", ".DS_Store")) and "__MACOSX/" not in name]
    if len(names) != 1:
        raise InputError(f"the zip holds {len(names)} files ({', '.join(names[:10])}). Unpack it, and give one.")
    return archive.read(names[0]) or b" "
