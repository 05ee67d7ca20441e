"""What proves a learner to its workers, a certificate, and them to it, a token."""

import dataclasses
import datetime
import os
import re
import secrets
import ssl
from pathlib import Path
from typing import Self

from pypolygames.errors import UserError, require_extra

# Workers trust this one certificate, under this name, wherever the learner runs.
SERVER_NAME = "pypolygames-learner"
CERTIFICATE, TOKEN, KEY = "learner.crt", "token", "learner.key"
_VALID_FOR = datetime.timedelta(days=3650)
_LARGEST_FILE = 1 << 16


@dataclasses.dataclass(frozen=True, repr=False)
class Credentials:
    certificate: bytes
    token: str
    key: bytes  # empty for a worker

    @classmethod
    def read(cls, folder: Path, *, with_key: bool) -> Self:
        certificate, token = _read(folder / CERTIFICATE), _read(folder / TOKEN)
        key = _read(folder / KEY) if with_key else b""
        if not (word := re.fullmatch(rb"(?:\xef\xbb\xbf)?\s*([!-~]{16,256})\s*", token)):
            raise UserError(f"{folder / TOKEN} must hold one word, of 16 to 256 plain characters")
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(folder / CERTIFICATE)
            if with_key:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(folder / CERTIFICATE, folder / KEY, password="")
        except ssl.SSLError:
            raise UserError(f"the certificate in {folder} is damaged, or not its key's") from None
        return cls(certificate, word[1].decode(), key)


def make_credentials(folder: Path) -> None:
    """Only their owner can read the files. Any that are there already are left alone."""
    if taken := [name for name in (CERTIFICATE, TOKEN, KEY) if os.path.lexists(folder / name)]:
        raise UserError(f"{folder / taken[0]} is there already; name another folder")
    certificate, key = _self_signed()
    contents = {CERTIFICATE: certificate, KEY: key, TOKEN: secrets.token_hex(32).encode() + b"\n"}
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, content in contents.items():
            (folder / name).touch(mode=0o600, exist_ok=False)
            (folder / name).write_bytes(content)
    except OSError as error:
        raise UserError(f"cannot write in {folder}: {error.strerror}") from None


def _self_signed() -> tuple[bytes, bytes]:
    require_extra("workers", "cryptography")
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, SERVER_NAME)])
    since = datetime.datetime.now(datetime.UTC) - datetime.timedelta(days=1)  # clocks differ
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(since)
        .not_valid_after(since + _VALID_FOR)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(SERVER_NAME)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return certificate.public_bytes(pem), private


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_LARGEST_FILE)
    except OSError as error:
        raise UserError(
            f"cannot read {path}: {error.strerror}; `pypolygames credentials` makes it"
        ) from None
