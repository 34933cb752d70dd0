"""An HTTP proxy that stands in a server's place and spoils the requests that a test picks."""
import http.client
import socket
import struct
import threading

from lab.http_server import HttpServer


class FaultyProxy(HttpServer):
    """
    `choose(request)` returns a fault, or None to pass the request on. A fault is called with the
    proxy, the connection's handler and the request. `requests` lists all that came.
    """

    def __init__(self, port, choose=lambda request: None):
        super().__init__()
        self.upstream, self.choose = port, choose
        self.stopping = threading.Event()

    def forward(self, request):
        connection = http.client.HTTPConnection("127.0.0.1", self.upstream)
        try:
            connection.putrequest(request.method, request.target, True, True)
            for name, value in request.headers.items():
                if name.lower() != "expect":
                    connection.putheader(name, value)
            connection.endheaders(request.body)
            reply = connection.getresponse()
            headers = {name: value for name, value in reply.getheaders()
                       if name.lower() not in ("transfer-encoding", "connection")}
            return reply.status, headers, reply.read()
        finally:
            connection.close()

    def serve(self, handler, request):
        with self.lock:
            fault = self.choose(request)
        if fault:
            fault(self, handler, request)
        else:
            handler.reply(*self.forward(request))

    def stop(self):
        self.stopping.set()
        super().stop()


def first(matches, *faults):
    """A choice that deals the faults, in turn, to the first requests that match."""
    left = list(faults)
    return lambda request: left.pop(0) if left and matches(request) else None


def answer(status, body=b"", **headers):
    """Replies in the server's place. An underscore in a header's name is a dash."""
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda proxy, handler, request: handler.reply(status, headers, body)


def reset(proxy, handler, request):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.connection.close()
    handler.close_connection = True


def lose_reply(proxy, handler, request):
    proxy.forward(request)
    reset(proxy, handler, request)


def cut_reply(proxy, handler, request):
    """Hangs up half-way through the body."""
    status, headers, body = proxy.forward(request)
    handler.reply(status, {"Content-Length": len(body), **headers}, body[:len(body) // 2])
    handler.close_connection = True


def stall(proxy, handler, request):
    proxy.stopping.wait()
    handler.close_connection = True


def flip(data):
    return data[:-1] + bytes([data[-1] ^ 1])


def corrupt_request(proxy, handler, request):
    request.body = flip(request.body)
    handler.reply(*proxy.forward(request))


def corrupt_reply(proxy, handler, request):
    status, headers, body = proxy.forward(request)
    handler.reply(status, headers, flip(body))


def after(action, fault=None):
    """Lets something else happen while the request is on its way."""
    def delayed(proxy, handler, request):
        action()
        fault(proxy, handler, request) if fault else handler.reply(*proxy.forward(request))
    return delayed
