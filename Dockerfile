# The host side, for docker-compose.yml. A box's own image is another, which it builds.
ARG GO_IMAGE=golang:1.26
ARG BASE_IMAGE=debian:trixie-slim

FROM ${GO_IMAGE} AS build
WORKDIR /source
COPY . .
RUN CGO_ENABLED=0 go build -buildvcs=false -o /ralph-box ./cmd/ralph-box

FROM ${BASE_IMAGE}
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates git openssh-client && rm -rf /var/lib/apt/lists
COPY --from=build /ralph-box /usr/local/bin/
ENTRYPOINT ["ralph-box"]
