package config

import (
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/agents"
)

// Verifier is how the running product is reached and judged.
type Verifier struct {
	AfterBuilding bool // a run alternates building and verifying

	Serve string // a command that starts the product in a clean checkout
	Ready string // an address on localhost that answers once it has started, and so gives the port
	URL   string // of a deployed product, in place of Serve and Ready
	// Version says where a deployed product tells its version: a path or an address, or "header:" and a
	// header's name.
	Version string
	// Commands are the product's own, which an observer may run with any arguments.
	Commands []string
	// Login is a list of browser steps as JSON, in which ${NAME} is the host's variable.
	Login json.RawMessage

	Observer, ObserverModel string
	Judge, JudgeModel       string
	ReadyTimeout            time.Duration
	DeployWait              time.Duration // before a 502 or 503 is tried again
	Interval                time.Duration // between the ticks of a watch
}

var verifierAgent = oneOf(agents.VerifierNames()...)

func (l *loader) verifierSettings() []setting {
	return []setting{
		{
			flag:  "verify",
			usage: "alternate building and verifying until all is confirmed or escalated",
			value: into(&l.Verifier.AfterBuilding, boolean),
		},
		{key: "verify.serve", value: into(&l.Verifier.Serve, nonEmpty), harmless: always},
		{key: "verify.ready", value: into(&l.Verifier.Ready, localAddress), harmless: always},
		{key: "verify.ready_timeout", value: into(&l.Verifier.ReadyTimeout, timeLimit), harmless: always},
		{
			key: "verify.url", flag: "url", commands: forVerify,
			usage: "verify the product that is deployed at this `address`",
			value: into(&l.Verifier.URL, productAddress),
		},
		{key: "verify.version", value: into(&l.Verifier.Version, nonEmpty)},
		{
			key: "verify.commands", repeatable: true,
			value:    addTo(&l.Verifier.Commands, single(nonEmpty)),
			harmless: always,
		},
		{key: "verify.observer", value: into(&l.Verifier.Observer, verifierAgent), harmless: always},
		{key: "verify.observer_model", value: into(&l.Verifier.ObserverModel, word), harmless: always},
		{key: "verify.judge", value: into(&l.Verifier.Judge, verifierAgent), harmless: always},
		{key: "verify.judge_model", value: into(&l.Verifier.JudgeModel, word), harmless: always},
		{key: "verify.deploy_wait", value: into(&l.Verifier.DeployWait, duration), harmless: always},
		{key: "verify.interval", value: into(&l.Verifier.Interval, timeLimit), harmless: always},
	}
}

var localHosts = []string{"localhost", "127.0.0.1", "0.0.0.0", "::1"}

// localAddress also takes a bare port, and gives every address the host localhost.
func localAddress(value string) (string, error) {
	fromPort := strings.TrimPrefix(value, ":")
	if port, _, _ := strings.Cut(fromPort, "/"); strings.Trim(port, "0123456789") == "" {
		value = "localhost:" + fromPort
	}
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	u, err := url.Parse(value)
	if err != nil || u.Scheme != "http" || u.Port() == "" || !slices.Contains(localHosts, u.Hostname()) {
		return "", errors.New("a port, or an address such as http://localhost:3000/health; " +
			"a deployed product's goes in verify.url")
	}
	u.Host = "localhost:" + u.Port()
	return u.String(), nil
}

func productAddress(value string) (string, error) {
	u, err := url.Parse(value)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
		return "", errors.New("an http or https address without a password; logging in is for verify.login")
	}
	return value, nil
}

// applyLogin needs trust, since the steps can send any of the host's variables to the product.
func (l *loader) applyLogin(e entry, trusted bool) error {
	var steps []map[string]string
	if e.value.Decode(&steps) != nil || len(steps) == 0 {
		return e.invalid(errors.New("a list of steps, such as {open: /login}, " +
			"{fill: Password, value: '${PASSWORD}'} and {click: Log in}"))
	}
	l.Verifier.Login, _ = json.Marshal(steps) // strings always encode
	if !trusted {
		l.requestTrust("%s: %s", e.key, l.Verifier.Login)
	}
	return nil
}

func showLogin(c *Config) string {
	if c.Verifier.Login == nil {
		return ""
	}
	return hidden
}
