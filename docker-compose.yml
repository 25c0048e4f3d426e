# ralph-box as a service for one project. The settings are in .env; see docs/guides/server.md.
name: ralph-box

services:
  ralph-box:
    image: ${RALPH_SERVICE_IMAGE:-ralph-box-service}
    build:
      context: .
      dockerfile: images/service/Dockerfile
      args:
        - GO_IMAGE
        - BASE_IMAGE
    command: run ${RALPH_ARGS:-}
    env_file: ${RALPH_ENV_FILE:-.env}
    # Under its own path, which is what tells one project's state from another's.
    working_dir: ${RALPH_PROJECT:?set it in .env to the absolute path of your project}
    volumes:
      - type: bind
        source: ${RALPH_PROJECT}
        target: ${RALPH_PROJECT}
        bind: {create_host_path: false}
      # The boxes are this container's siblings, and none of them gets the socket.
      - type: bind
        source: ${RALPH_DOCKER_SOCKET:-/var/run/docker.sock}
        target: /var/run/docker.sock
        bind: {create_host_path: false}
      - state:/state
    # on-failure would repeat a run that reached its cost cap, and Docker does not
    # promise it after a reboot. So a run that has ended stops its own container.
    restart: unless-stopped
    # Time to save the unfinished work, remove the box, push and notify.
    stop_grace_period: 1m
    logging:
      driver: json-file
      options: {max-size: 10m, max-file: "3"}

volumes:
  state:
