"""Unpack a file from a ZIP archive, in no more memory than the archive says that it takes."""

import zlib
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

# zipfile cannot limit what BZIP2 or LZMA unpack to, and a kilobyte of them can be gigabytes.
COMPRESSIONS = (ZIP_STORED, ZIP_DEFLATED)


def unpack(archive: ZipFile, member: ZipInfo) -> bytes:
    """Check `member.file_size` first. Whatever is wrong with the member raises `BadZipFile`."""
    if member.compress_type not in COMPRESSIONS:
        raise BadZipFile(f"{member.filename} is compressed in an unusual way.")
    try:
        with archive.open(member) as file:
            # Given no size, it unpacks up to a gigabyte before it notices a false one.
            return file.read(member.file_size + 1)
    except (zlib.error, OSError, EOFError, ValueError, RuntimeError, OverflowError) as error:
        raise BadZipFile(f"{member.filename} is damaged.") from error
