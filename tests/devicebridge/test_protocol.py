import uuid

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from devicebridge import protocol
from devicebridge.errors import BridgeError, ProtocolError
from devicebridge.link import socket_address

_names = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=20)
REPORTS = st.one_of(
    st.builds(protocol.Status, st.booleans(), st.tuples(_names), _names, _names),
    st.builds(protocol.Preview, st.binary()),
    st.builds(protocol.Captured, st.uuids(), st.binary()),
    st.builds(protocol.CaptureFailed, st.uuids(), _names),
)


@given(REPORTS)
def test_a_report_arrives_as_sent_and_is_no_command(report):
    assert protocol.decode_report(protocol.encode(report)) == report
    with pytest.raises(ProtocolError):
        protocol.decode_command(protocol.encode(report))


@given(REPORTS, st.data())
def test_a_cut_off_report_is_refused(report, data):
    whole = protocol.encode(report)
    with pytest.raises(ProtocolError):
        protocol.decode_report(whole[: data.draw(st.integers(0, len(whole) - 1))])


@pytest.mark.parametrize(
    "data", ["text", None, msgspec.msgpack.encode({"type": "Captured", "id": 1})]
)
def test_anything_else_is_refused(data):
    with pytest.raises(ProtocolError):
        protocol.decode_report(data)


@pytest.mark.parametrize(
    "server", ["http://carpus.example", "carpus.example", "http://localhost:x"]
)
def test_plain_text_beyond_loopback_and_malformed_addresses_are_refused(server):
    with pytest.raises(BridgeError):
        socket_address(server, protocol.STATION_PATH)


@pytest.mark.parametrize(
    "report",
    [
        protocol.Status(leds_on=False, fault="a\0"),
        protocol.Status(leds_on=False, inputs=("\0\n",)),
        protocol.CaptureFailed(uuid.uuid4(), "\0"),
        protocol.NotUnlocked(uuid.uuid4(), "two\nlines\0"),
    ],
)
def test_a_text_that_postgres_could_not_store_is_refused(report):
    with pytest.raises(ProtocolError):
        protocol.decode_report(protocol.encode(report))
