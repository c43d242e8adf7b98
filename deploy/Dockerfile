# docker build -f deploy/Dockerfile -t plyfleet .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --path cli --locked --root /usr/local

# The compilers and git are for workers that build engines.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends build-essential ca-certificates git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home plyfleet
COPY --from=build /usr/local/bin/plyfleet /usr/local/bin/plyfleet
USER 10001
WORKDIR /home/plyfleet
EXPOSE 7878
ENTRYPOINT ["plyfleet"]
