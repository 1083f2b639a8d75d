"""Runs nginx on loopback, for the tests and the benchmark."""

import contextlib
import os
import shutil
import socket
import subprocess
import time

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")


def file_server(port, root):
    """A configuration for `running` that serves the files in `root`."""
    return f"""
        server {{
            listen 127.0.0.1:{port};
            root {root};
            sendfile on;
            keepalive_requests 1000000;
        }}"""


@contextlib.contextmanager
def running(folder, port, configuration, workers=1):
    """`configuration` is the inside of an http block. All that nginx writes stays in `folder`."""
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    paths = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(f"""
        daemon off;
        {"user root;" if os.geteuid() == 0 else ""}
        worker_processes {workers};
        pid {folder}/nginx.pid;
        events {{ worker_connections 1000; }}
        http {{ access_log off; default_type text/html; {paths} {configuration} }}""")
    process = subprocess.Popen([NGINX, "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"])
    try:
        while True:
            assert process.poll() is None, "nginx did not start"
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.01)
        yield
    finally:
        process.terminate()
        process.wait()
