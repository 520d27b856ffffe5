"""Archives, built in memory."""

import io
import zipfile

import py7zr
import rars


def zip_file(files, encoding=None):
    """With an encoding, the names are in it and not marked as UTF-8, as Chinese Windows writes them."""
    stand_ins = {name: chr(ord("Q") + n) * len(name.encode(encoding)) for n, name in enumerate(files) if encoding}
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, body in files.items():
            archive.writestr(stand_ins.get(name, name), body)
    packed = stream.getvalue()
    for name, stand_in in stand_ins.items():
        packed = packed.replace(stand_in.encode(), name.encode(encoding))
    return packed


def seven_zip_file(files, password=None, hide_names=False):
    with py7zr.SevenZipFile(stream := io.BytesIO(), "w", password=password, header_encryption=hide_names) as archive:
        for name, body in files.items():
            archive.writestr(body, name)
    return stream.getvalue()


def rar_file(files, password=None, hide_names=False, format="rar50"):
    builder = rars.RarBuilder(format, solid=True, password=password, encrypt_headers=hide_names)
    for name, body in files.items():
        builder.add_bytes(body, name)
    return builder.to_bytes()
