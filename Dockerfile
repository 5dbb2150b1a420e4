FROM python:3.12-slim

RUN useradd --create-home --uid 10001 feedsift \
    && install --directory --owner feedsift --mode 0700 /data /downloads

COPY pyproject.toml README.md LICENSE /src/
COPY feedsift /src/feedsift
RUN pip install --no-cache-dir "/src[deep]" && rm -r /src

USER 10001
WORKDIR /home/feedsift
ENV FEEDSIFT_HOME=/data HF_HOME=/downloads

# Compiles the scoring kernel now, so that a container on a like CPU starts without doing so.
RUN echo "warm up" | feedsift classify --explain > /dev/null

ENTRYPOINT ["feedsift"]
CMD ["worker"]
