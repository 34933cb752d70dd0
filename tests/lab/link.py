"""A TCP relay on loopback that can be slow, far away, cut or silent."""
import queue
import socket
import threading
import time


class Link:
    """Puts itself between the clients and an SshDevice. Use it in a `with`.

    `round_trip` is in seconds and `rate` in bytes a second, each way.
    """

    def __init__(self, device, round_trip=0, rate=None):
        self.device, self.round_trip, self.rate = device, round_trip, rate
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        self.sockets, self.silenced = [], set()
        self.connections = self.bytes_down = self.bytes_up = 0
        self.refusing = False
        self.cut_after = None  # cut once, when this many bytes have passed in all
        device.route_through(self.listener.getsockname()[1])
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            try:
                client, _ = self.listener.accept()
            except OSError:
                return
            server = socket.socket()
            if self.refusing or server.connect_ex(("127.0.0.1", self.device.port)):
                client.close()
                server.close()
                continue
            self.connections += 1
            self.sockets += [client, server]
            for source, target in ((client, server), (server, client)):
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                in_flight = queue.Queue(maxsize=512)
                for work, args in ((self.read, (source, in_flight, source is server)),
                                   (self.write, (target, in_flight))):
                    threading.Thread(target=work, args=args, daemon=True).start()

    def read(self, source, in_flight, is_down):
        free_at = 0
        while True:
            try:
                data = source.recv(1 << (16 if self.rate else 18))
            except OSError:
                data = b""
            if self.rate:
                free_at = max(free_at, time.monotonic() - 0.005) + len(data) / self.rate
                time.sleep(max(0, free_at - time.monotonic()))
            self.count(len(data), is_down)
            in_flight.put((time.monotonic() + self.round_trip / 2, data))
            if not data:
                return

    def count(self, size, is_down):
        if is_down:
            self.bytes_down += size
        else:
            self.bytes_up += size
        if self.cut_after is not None and self.bytes_down + self.bytes_up >= self.cut_after:
            self.cut_after = None
            self.cut()

    def write(self, target, in_flight):
        while True:
            due, data = in_flight.get()
            if (wait := due - time.monotonic()) > 0:
                time.sleep(wait)
            if target not in self.silenced:
                try:
                    target.sendall(data) if data else target.shutdown(socket.SHUT_RDWR)
                except OSError:
                    pass
            if not data:
                return

    def cut(self):
        """Ends the open connections."""
        sockets, self.sockets = self.sockets, []
        for end in sockets:
            try:
                end.shutdown(socket.SHUT_RDWR)
            except OSError:
                continue

    def black_hole(self):
        """The open connections stay open and carry nothing more."""
        self.silenced.update(self.sockets)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.cut()
        self.device.route_through(self.device.port)
