"""A private nginx that takes PUT, over HTTP and over TLS with a certificate of its own."""
import datetime
import ipaddress
import os
import secrets

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from lab.paths import TOOLS
from lab.servers import Server, free_port, is_listening, require, wait_until

NGINX = TOOLS / "usr/sbin/nginx"

CONFIG = """
daemon off;
master_process off;
{user}
pid nginx.pid;
events {{}}
http {{
    access_log off;
    {temporary_paths}
    server {{
        listen 127.0.0.1:{port};
        listen 127.0.0.1:{tls_port} ssl;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        root www;
        client_max_body_size 0;
        create_full_put_path on;
        dav_methods PUT DELETE;
        location /basic/ {{
            auth_basic lab;
            auth_basic_user_file users;
        }}
        location /bearer/ {{
            if ($http_authorization != "Bearer {token}") {{ return 401; }}
        }}
        location /read-only/ {{ dav_methods off; }}
        location /small/ {{ client_max_body_size 1k; }}
        location ~ ^/moved/(.*) {{ return 307 /basic/$1; }}
        location ~ ^/downgrade/(.*) {{ return 307 http://127.0.0.1:{port}/$1; }}
    }}
}}
"""


def write_certificate(folder):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "dutprof test")])
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day) \
        .add_extension(address, False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    (folder / "certificate.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8,
                                                       serialization.NoEncryption()))


class Nginx(Server):
    """Serves `root` at `url` and `tls_url`. `env` logs in to /basic/, and `token` to /bearer/."""

    def __init__(self, folder):
        require(NGINX.exists(), "nginx, which ./dev test unpacks")
        self.root, self.ca_file = folder / "www", folder / "certificate.pem"
        self.root.mkdir(parents=True)
        self.user, self.password = "builder", secrets.token_hex(12)
        self.token = secrets.token_hex(12)
        (folder / "users").write_text(f"{self.user}:{{PLAIN}}{self.password}\n")
        write_certificate(folder)
        port, tls_port = free_port(), free_port()
        (folder / "nginx.conf").write_text(CONFIG.format(
            user="user root;" if os.getuid() == 0 else "", port=port, tls_port=tls_port,
            token=self.token, temporary_paths=" ".join(
                f"{kind}_temp_path {kind};"
                for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))))
        self.launch([NGINX, "-p", folder, "-c", "nginx.conf"], port, folder / "nginx.log")
        wait_until(lambda: is_listening(tls_port), "nginx's TLS port")
        self.url, self.tls_url = f"http://127.0.0.1:{port}", f"https://127.0.0.1:{tls_port}"
        self.env = {"DUTPROF_HTTP_USER": self.user, "DUTPROF_HTTP_PASSWORD": self.password}
