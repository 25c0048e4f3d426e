# The host side of ralph-box, for docker-compose.yml. No agent runs in this image.
ARG GO_IMAGE=golang:1.26
ARG BASE_IMAGE=debian:trixie-slim

FROM $GO_IMAGE AS build
# Static, so that the same program serves in the boxes.
ENV CGO_ENABLED=0 GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -o /ralph-box ./cmd/ralph-box

FROM $BASE_IMAGE
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates curl git \
 && rm -rf /var/lib/apt/lists/*
COPY images/service/ralph-box images/service/serve /usr/local/bin/
COPY --from=build /ralph-box /usr/local/libexec/ralph-box
# Nobody works in a server's checkout, and changes there should not keep a run from starting.
ENV RALPH_WORKSPACE=copy
ENTRYPOINT ["serve"]
CMD ["run"]
