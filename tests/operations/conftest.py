from tests.review.conftest import desk, open_desk, parcel  # noqa: F401
