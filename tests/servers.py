"""Servers on loopback."""

import socket

MEDIAMTX = "logLevel: error\nhls: no\nwebrtc: no\nsrt: no\npaths:\n  all_others:\n"
MOSQUITTO = "listener {port} 127.0.0.1\nallow_anonymous true\nlog_type error\n"
SSHD = "ListenAddress 127.0.0.1:{port}\nUsePAM no\nStrictModes no\nPidFile none\nPasswordAuthentication no\n"
RTSP = MEDIAMTX + "rtmp: no\nrtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\n"
RTMP = MEDIAMTX + "rtsp: no\nrtmpAddress: 127.0.0.1:{port}\n"


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
