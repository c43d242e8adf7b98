# docker build -f deploy/Dockerfile -t plyfleet:0.1.0 .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
# `--build-arg PLYFLEET_COMMIT=$(git rev-parse HEAD)` lets `plyfleet --version` name the commit.
ARG PLYFLEET_COMMIT
RUN cargo install --path cli --locked --root /usr/local

# The compilers and git are for workers that build engines.
FROM rust:1.95-slim-bookworm
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        build-essential ca-certificates clang cmake git git-lfs \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home plyfleet
COPY --from=build /usr/local/bin/plyfleet /usr/local/bin/plyfleet
USER 10001
# cargo keeps what it downloads where this user may write.
ENV CARGO_HOME=/home/plyfleet/.cargo
WORKDIR /home/plyfleet
EXPOSE 7878
ENTRYPOINT ["plyfleet"]
