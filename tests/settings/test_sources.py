import pytest

from feedsift.errors import FeedsiftError
from feedsift.settings import Settings, load_settings


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return (tmp_path / "feedsift.toml").write_text


def test_flags_beat_variables_which_beat_the_file(write, monkeypatch):
    write('prefix = "file"\nmodel = "file"\ndevice = "cpu"\n[topics]\npartitions = 3\ndead = "d"')
    monkeypatch.setenv("FEEDSIFT_PREFIX", "variable")
    monkeypatch.setenv("FEEDSIFT_MODEL", "variable")
    monkeypatch.setenv("FEEDSIFT_TOPICS__PARTITIONS", "4")
    settings = load_settings(model="flag", device=None)
    assert (settings.model, settings.prefix, settings.device) == ("flag", "variable", "cpu")
    assert (settings.topics.partitions, settings.topic("dead")) == (4, "d")
    assert settings.topic("posts") == "variable.posts"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[topics]\npartitons = 3", "topics.partitons: unknown name"),
        ('kafka = "kafka://broker:9092"', "kafka: give host:port"),
        ("prefix = ", "feedsift.toml: Invalid value"),
        ("[policy.thresholds.scam]\nflag = 0.2\nreview = 0.5", "review must not be above flag"),
        ('[policy]\nblock_domains = ["https://a.com/"]', "give a bare domain"),
        ('[[inputs]]\ntopic = "feedsift.verdicts"', "feedsift.verdicts is named twice"),
        ('[[inputs]]\ntopic = "a"\nfields = {text = "a", id = "a.b"}', "cannot both be a field"),
    ],
)
def test_a_mistake_is_named(write, content, cause):
    write(content)
    with pytest.raises(FeedsiftError, match=cause):
        load_settings()


def test_an_error_repeats_no_secret(write):
    write('kafka_pasword = "hunter2"')
    with pytest.raises(FeedsiftError) as raised:
        load_settings()
    assert "hunter2" not in str(raised.value)


def test_the_home_is_for_its_owner_alone(tmp_path):
    tmp_path.chmod(0o755)
    Settings(home=tmp_path).folder("logs")
    assert tmp_path.stat().st_mode & 0o777 == 0o700


def test_a_file_that_only_lies_in_the_working_folder_may_name_no_code(write, monkeypatch):
    write('[kafka_oauth]\nprovider = "signer:token"')
    with pytest.raises(FeedsiftError, match="set FEEDSIFT_CONFIG="):
        load_settings()
    monkeypatch.setenv("FEEDSIFT_CONFIG", "feedsift.toml")
    monkeypatch.setenv("FEEDSIFT_KAFKA_OAUTH__EXTENSIONS", '{"logicalCluster": "lkc-1"}')
    oauth = load_settings().kafka_oauth
    assert (oauth.provider, oauth.extensions) == ("signer:token", {"logicalCluster": "lkc-1"})
