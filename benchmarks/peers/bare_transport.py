"""feedsift's own consumer and producer with nothing between them: the floor for its worker."""

import gc

import uvloop

from feedsift.settings import load_settings
from feedsift.streams.intake import Intake
from feedsift.transport.publisher import Publisher
from feedsift.transport.topics import inputs


async def main():
    settings = load_settings()
    intake = Intake(settings, inputs(settings))
    await intake.start()
    gc.disable()
    async with Publisher(settings) as publisher:
        while True:
            fetch = await intake.fetch()
            for chunk in (part.chunk for part in fetch.parts):
                keys = [value[7:20] for value in chunk.values]  # about the id
                await publisher.publish("verdicts", keys, chunk.values)
            fetch.delivered.set()
            await intake.commit()


if __name__ == "__main__":
    uvloop.run(main())
