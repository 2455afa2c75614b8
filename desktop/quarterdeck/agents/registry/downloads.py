"""Fetches the registry and its files, over HTTPS or from this machine."""

import asyncio
import hashlib
from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import MB
from quarterdeck.domain.secrets import masked
from quarterdeck.system.login_shell import login_environment
from quarterdeck.system.tls import tls_context

LIST_BYTES = 8 * MB
DOWNLOAD_BYTES = 1024 * MB
_SILENT_SECONDS = 30
_REDIRECTS = 10
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def is_safe_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    return bool(parts.hostname) and (
        parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)
    )


async def fetch(address: str) -> bytes:
    async with aclosing(_chunks(address, LIST_BYTES)) as chunks:
        return b"".join([chunk async for chunk in chunks])


async def download(address: str, file: Path) -> str:
    """Returns the file's SHA-256."""
    digest = hashlib.sha256()
    with await asyncio.to_thread(file.open, "wb") as output:
        async with aclosing(_chunks(address, DOWNLOAD_BYTES)) as chunks:
            async for chunk in chunks:
                digest.update(chunk)
                await asyncio.to_thread(output.write, chunk)
    return digest.hexdigest()


async def _chunks(address: str, limit: int) -> AsyncGenerator[bytes, None]:
    timeout = aiohttp.ClientTimeout(sock_connect=_SILENT_SECONDS, sock_read=_SILENT_SECONDS)
    connector = aiohttp.TCPConnector(ssl=await asyncio.to_thread(tls_context))
    size = 0
    try:
        async with (
            aiohttp.ClientSession(connector=connector, timeout=timeout) as session,
            await _open(session, address) as response,
        ):
            async for chunk in response.content.iter_chunked(MB):
                size += len(chunk)
                if size > limit:
                    raise KnownError("registry.DOWNLOAD_TOO_LARGE", address=masked(address), limit=limit // MB)
                yield chunk
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise _failed(address, str(error) or type(error).__name__) from error


async def _open(session: aiohttp.ClientSession, address: str) -> aiohttp.ClientResponse:
    """Follows redirects itself, so that none of them leads away from HTTPS."""
    for _ in range(_REDIRECTS):
        if not is_safe_address(address):
            raise KnownError("registry.ADDRESS_UNSAFE", address=masked(address))
        response = await session.get(address, allow_redirects=False, proxy=await _proxy_for(address))
        if response.status == 200:
            return response
        response.close()
        if not (300 <= response.status < 400 and "Location" in response.headers):
            break
        address = urljoin(address, response.headers["Location"])
    raise _failed(address, f"HTTP {response.status}")


async def _proxy_for(address: str) -> str | None:
    variables = {name.lower(): value for name, value in (await login_environment()).items()}
    host = urlsplit(address).hostname
    if host in _LOOPBACK or proxy_bypass_environment(host, {"no": variables.get("no_proxy", "")}):
        return None
    return variables.get("https_proxy") or None


def _failed(address: str, cause: str) -> KnownError:
    return KnownError("registry.DOWNLOAD_FAILED", address=masked(address), cause=masked(cause))
