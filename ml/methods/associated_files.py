"""Files that travel inside a TFLite file, as a ZIP archive at its end, which LiteRT ignores."""

import io
from collections.abc import Mapping
from zipfile import BadZipFile, ZipFile, ZipInfo, is_zipfile

from ml.archives import unpack
from ml.errors import MatcherError

_MOST_BYTES = 90 * 2**20


def with_files(model: bytes, files: Mapping[str, bytes]) -> bytes:
    whole = io.BytesIO(model)
    with ZipFile(whole, "a") as archive:
        for name, content in files.items():
            archive.writestr(ZipInfo(name), content)
    return whole.getvalue()


def file_in(model: bytes, name: str) -> bytes | None:
    if not is_zipfile(io.BytesIO(model)):
        return None
    try:
        with ZipFile(io.BytesIO(model)) as archive:
            if (member := archive.getinfo(name)).file_size > _MOST_BYTES:
                raise MatcherError(f"The file's {name} is over {_MOST_BYTES >> 20} MB.")
            return unpack(archive, member)
    except KeyError:
        return None
    except (BadZipFile, NotImplementedError, ValueError) as error:
        raise MatcherError(f"The file is damaged where it holds {name}.") from error
