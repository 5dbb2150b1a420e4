from feedsift.pipeline.answers import Said
from feedsift.pipeline.decode import decode
from feedsift.pipeline.watch import Entry, WatchTable
from feedsift.text.campaigns import Campaigns
from feedsift.text.templates import templates_of
from tests.pipeline.fixed import records

TEXT = "Your parcel is held at the depot until you pay the fee"


def test_an_answer_applies_while_the_table_is_being_replaced(monkeypatch):
    (template,) = templates_of([TEXT], [""])
    entry = Entry(template.key, (template,), {"scam": Said("scam", True, 1, 2**62, "a")})
    table, batch, found = WatchTable(), decode(records(TEXT), str), []
    table.update([entry])
    remember = Campaigns.remember

    def look_up_and_remember(*arguments):
        found.append(table.campaigns(batch))
        remember(*arguments)

    monkeypatch.setattr(Campaigns, "remember", look_up_and_remember)
    table.replace([entry])
    assert found == [{0: entry}]
