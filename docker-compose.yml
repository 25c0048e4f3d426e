# ralph-box as a service for one project. See docs/server.md.
#
#   RALPH_PROJECT=/srv/my-project RALPH_ARGS='--max-cost 20' docker compose up --detach
services:
  ralph-box:
    image: ${RALPH_SERVER_IMAGE:-ralph-box-server}
    build: .
    init: true
    # Docker also applies this when it starts after a reboot, to a run that was cut short.
    restart: on-failure:5
    stop_grace_period: 30s
    working_dir: ${RALPH_PROJECT:?set it to the project's absolute path}
    volumes:
      - {type: bind, source: "${RALPH_PROJECT}", target: "${RALPH_PROJECT}", bind: {create_host_path: false}}
      - state:/state
      # For this service alone. A box gets a copy of the project, and no mount.
      - {type: bind, source: "${RALPH_SOCKET:-/var/run/docker.sock}", target: /var/run/docker.sock}
    environment:
      RALPH_STATE_DIR: /state
      RALPH_WORKSPACE: copy
      RALPH_ARGS:
      ANTHROPIC_API_KEY:
      CLAUDE_CODE_OAUTH_TOKEN:
      OPENAI_API_KEY:
      GEMINI_API_KEY:
      RALPH_NOTIFY_URL:
    entrypoint:
      - sh
      - -c
      - |
        eval "set -- $$RALPH_ARGS"
        ralph-box run "$$@" &
        trap 'kill $$!' TERM INT
        until wait $$!; code=$$?; ! kill -0 $$! 2>/dev/null; do :; done
        # A run that needs a person or has reached a limit is finished, and is not to be restarted.
        case $$code in 2 | 3 | 4) exit 0 ;; *) exit $$code ;; esac

volumes:
  state:
