"""Which servers we trust."""

import ssl

import truststore


def tls_context() -> ssl.SSLContext:
    """By the system's own certificates. On macOS, the Python in a bundle would find none."""
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
