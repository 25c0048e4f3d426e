package examine

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	password = "p&ss1"
	private  = `{"path": "/private", "status": 200}`
)

// A site has one session at a time, and leaks its secrets in its answers.
type site struct {
	*fake
	file, cookie   string
	logins, outage int
}

func newSite(t *testing.T) *site {
	t.Setenv("SITE_PASSWORD", password)
	s := &site{fake: &fake{t: t}, file: filepath.Join(t.TempDir(), "verify", "login.json")}
	s.settings.Login = []byte(`[{"open": "/login"}, ` +
		`{"fill": "Password", "value": "${SITE_PASSWORD}"}, {"click": "Enter"}]`)
	isIn := func() bool { return s.cookie != "" && strings.Contains(s.state, s.cookie) }
	var typed string
	s.browse = func(step evidence.Step) evidence.Page {
		s.outage--
		if s.outage >= 0 {
			return evidence.Page{Status: 503}
		}
		if step.Click != "" && typed == password {
			s.logins++
			s.cookie = fmt.Sprint("session-", s.logins)
			s.state = `[{"name": "sid", "value": "` + s.cookie + `"}]`
		}
		typed = step.Value
		return evidence.Page{Status: 200, URL: "http://product.test/", Absent: step.Fill != "" && isIn()}
	}
	s.request = func(evidence.Request) evidence.Exchange {
		if !isIn() {
			return evidence.Exchange{Status: 401}
		}
		headers := map[string]string{"Set-Cookie": "new=fresh"}
		return evidence.Exchange{Status: 200, Body: password + " p%26ss1 " + s.cookie, Headers: headers}
	}
	return s
}

func (s *site) tick(written string, between func()) (evidence.Finding, error) {
	c, e := read(s.t, written), New(s.fake, s.settings, s.file)
	if err := e.Prepare(s.t.Context(), []criterion.Criterion{c}); err != nil {
		return evidence.Finding{}, err
	}
	if between != nil {
		between()
	}
	return e.Examine(s.t.Context(), c)
}

func (s *site) confirms(what string, logins int, between func()) evidence.Finding {
	s.t.Helper()
	f, err := s.tick(private, between)
	Must(s.t, err)
	Equal(s.t, what, fmt.Sprintln(f.Verdict, s.logins, len(f.Evidence)), fmt.Sprintln(evidence.Confirmed, logins, 1))
	return f
}

func TestALoginIsKeptAndRenewed(t *testing.T) {
	s := newSite(t)
	s.confirms("at first", 1, nil)
	Equal(t, "needs", s.asked, Needs{Server: true, Browser: true})
	info, err := os.Stat(s.file)
	Must(t, err)
	Equal(t, "the mode", info.Mode().Perm(), 0o600)
	s.confirms("kept", 1, nil)

	old := login{file: s.file}
	data, err := os.ReadFile(s.file)
	Must(t, err, json.Unmarshal(data, &old.session))
	old.Time = old.Time.Add(-loginLifetime - time.Hour)
	Must(t, old.save())
	s.confirms("stale", 2, nil)

	s.cookie = ""
	s.confirms("ended before the tick", 3, nil)
	s.confirms("ended during it", 4, func() { s.cookie = "" })
	s.settings.URL = "http://other.test"
	s.confirms("another product", 5, nil)
}

func TestALoginOutlastsADeploy(t *testing.T) {
	s := newSite(t)
	s.outage = 2
	Equal(t, "tags", fmt.Sprint(s.confirms("after the wait", 1, nil).Tags), "[DEPLOY_IN_PROGRESS]")
	s = newSite(t)
	s.outage = 100
	f, err := s.tick(private, nil)
	Must(t, err)
	Equal(t, "the verdict", f.Verdict, evidence.NotRun)
}

func TestALoginStaysSecret(t *testing.T) {
	s := newSite(t)
	s.observers, s.answers = [][][]string{{{"http", "/private"}}}, []string{says(evidence.Confirmed)}
	f, err := s.tick("API: it answers", nil)
	Must(t, err)
	body := f.Evidence[0].Exchange.Body
	Equal(t, "the body", body, "[hidden] [hidden] [hidden]")
	seen := fmt.Sprint(s.prompts, s.replies, *f.Evidence[0].Exchange)
	Lacks(t, seen, password, "p%26ss1", "session-1", "fresh", "/login")

	_, err = s.tick(private, func() { s.envErr = errors.New("could not type " + password) })
	Equal(t, "the error", fmt.Sprint(err), "could not type [hidden]")
}

func TestALoginThatFailsHalts(t *testing.T) {
	for value, want := range map[string]string{"": "SITE_PASSWORD, which is not set", "wrong": "did not accept"} {
		s := newSite(t)
		t.Setenv("SITE_PASSWORD", value)
		_, err := s.tick(private, nil)
		Contains(t, fmt.Sprint(err), want)
	}
	for steps, want := range map[string]string{
		`["hunter2"]`:                            "not a list of browser steps",
		`[{"open": "/"}, {"expect": "hunter2"}]`: "failed at action 1",
	} {
		s := newSite(t)
		s.settings.Login = []byte(steps)
		_, err := s.tick(private, nil)
		Contains(t, fmt.Sprint(err), want)
		Lacks(t, fmt.Sprint(err), "hunter2")
	}
}

func TestACommandNeedsNoLogin(t *testing.T) {
	b := always("hello there")
	b.settings.Login = []byte(`[{"open": "/${NOT_SET_ANYWHERE}"}]`)
	b.expect(t, cli, evidence.Confirmed)
	Equal(t, "needs", b.asked, Needs{Commands: true})
}

func TestWhatOfAVisitIsHidden(t *testing.T) {
	var e Examiner
	e.hideState(gjson.Parse(`{"cookies": [{"name": "session_id", "value": "a1b2c3d4", "domain": "product.test"}],
		"storage": [["settings", "dark"], ["auth", "{\"token\": \"ey.12345678\"}"]]}`))
	got := e.secrets.hide("session_id a1b2c3d4 product.test settings dark ey.12345678")
	Equal(t, "the text", got, "session_id [hidden] product.test settings dark [hidden]")
}
