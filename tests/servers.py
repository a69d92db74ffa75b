"""Loopback HTTP servers that stand in for a chat endpoint and for a file host."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def serve(answer):
    """Yield `.url` and `.requests`. `answer(request)` gives (status, headers, bytes)."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = SimpleNamespace(
                method=self.command, path=self.path, headers=self.headers, body=body
            )
            requests.append(request)
            status, headers, content = answer(request)
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_GET = do_HEAD = do_POST = respond

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)
        finally:
            server.shutdown()
            thread.join()


def chat(reply):
    """An `answer` from `reply(messages)`, which gives the text or a whole response."""

    def answer(request):
        result = reply(json.loads(request.body)["messages"])
        if not isinstance(result, str):
            return result
        return 200, {}, json.dumps({"choices": [{"message": {"content": result}}]}).encode()

    return answer
