import socket
import threading

import pytest
import uvicorn

from yearbert.explorer.app import create_app


@pytest.fixture(scope="module")
def server_url(trained_study):
    """Serve the toy study on a free loopback port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(create_app(trained_study), log_level="warning"))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()
