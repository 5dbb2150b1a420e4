from contextlib import closing

import pytest

from feedsift.errors import Unavailable
from feedsift.transport.redis import RedisConnection


def test_an_error_leaves_the_connection_of_another_user_open(settings):
    with closing(RedisConnection(settings)) as shared, shared.connected() as first:
        connection = first.client_id()
        with pytest.raises(Unavailable), shared.connected() as second:
            second.execute_command("NO-SUCH-COMMAND")
        assert first.client_id() == connection
