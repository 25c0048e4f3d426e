package examine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

const loginLifetime = 7 * 24 * time.Hour

// A login logs the browser in to the product. Its steps bypass the recorder, so that they are never
// evidence.
type login struct {
	session
	file  string
	steps []criterion.Step
	owner string // a digest of the settings, which tells one product's session from another's
}

// A session is what the file keeps of a login.
type session struct {
	Owner   string    `json:"owner"`
	Time    time.Time `json:"time"`
	Landing string    `json:"landing"` // the path at which it ended
	State   []byte    `json:"state"`
}

func (l *login) isLoggedIn() bool { return time.Since(l.Time) < loginLifetime }

func (l *login) load() {
	data, _ := os.ReadFile(l.file) // a missing file only costs another login
	if json.Unmarshal(data, &l.session) != nil || l.Owner != l.owner {
		l.session = session{}
	}
}

func (l *login) save() error {
	data, err := json.Marshal(l.session)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(l.file), 0o700); err != nil {
		return err
	}
	return folder.Dir(filepath.Dir(l.file)).WriteSecret(folder.File{Name: filepath.Base(l.file), Data: data})
}

var (
	variablePattern = lazy.Regexp(`\$\{(\w+)\}`)
	isPassword      = lazy.Regexp(`(?i)pass|pwd|secret|token|key|\bpin\b|code`)
)

// readLogin reads the steps of verify.login, fills in their ${VARIABLES}, and adds the values to the
// secrets.
func (e *Examiner) readLogin() error {
	steps, err := criterion.Steps(e.settings.Login)
	if err != nil || len(steps) > 0 && steps[0].Open == "" { // the cause could quote a password
		return problem.Usage("verify.login is not a list of browser steps that starts with an open").
			WithFix(`write it as [{"open": "/login"}, ` +
				`{"fill": "Password", "value": "${PASSWORD}"}, {"click": "Log in"}]`)
	}
	for i := range steps {
		step := &steps[i]
		texts := []*string{&step.Open, &step.Click, &step.Value}
		for j := range step.Expect {
			texts = append(texts, &step.Expect[j])
		}
		for _, t := range texts {
			*t = variablePattern.ReplaceAllStringFunc(*t, func(written string) string {
				name := written[2 : len(written)-1]
				value := os.Getenv(name)
				e.secrets.add(value)
				if value == "" {
					err = problem.Usage("verify.login needs the variable %s, which is not set", name).
						WithFix("export %s", name)
				}
				return value
			})
		}
		if isPassword.MatchString(step.Fill) {
			e.secrets.add(step.Value)
		}
	}
	owner := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s", e.settings.URL, e.settings.Ready, e.settings.Login))
	e.login.steps = steps
	e.login.owner = hex.EncodeToString(owner[:])
	return err
}

func (e *Examiner) usesLogin(c criterion.Case) bool {
	return e.login.steps != nil && e.has.Server && needsOf(c).Server
}

// renewLogin logs in, unless the last login still works. If a deploy is in progress it leaves the login to
// the next attempt, which waits for the deploy.
func (e *Examiner) renewLogin(ctx context.Context) (isNew bool, err error) {
	if e.login.isLoggedIn() {
		e.hideState(gjson.ParseBytes(e.login.State))
		if works, err := e.loginWorks(ctx, e.login.session); works || err != nil {
			return false, err
		}
	}
	if err = e.logIn(ctx); errors.Is(err, errDeploying) {
		return false, nil
	}
	return true, err
}

func (e *Examiner) logIn(ctx context.Context) error {
	const fix = "check its steps and the account"
	e.login.session = session{}
	if err := e.env.NewVisit(ctx, nil); err != nil {
		return err
	}
	s := session{Owner: e.login.owner, Time: time.Now(), Landing: "/"}
	for i, step := range e.login.steps {
		page, err := e.env.Browse(ctx, step.Step)
		switch {
		case err != nil:
			return err
		case isDeploying(page.Status):
			return errDeploying
		case judgePage(step, page).Verdict != evidence.Confirmed:
			return problem.Usage("the login failed at action %d of verify.login", i+1).WithFix(fix)
		}
		if address, err := url.Parse(page.URL); err == nil {
			s.Landing = cmp.Or(address.EscapedPath(), "/") // its query may hold a token
		}
	}
	var err error
	if s.State, err = e.env.VisitState(ctx); err != nil {
		return err
	}
	e.hideState(gjson.ParseBytes(s.State))
	if e.login.steps[len(e.login.steps)-1].Expect == nil { // nothing has shown yet that it worked
		works, err := e.loginWorks(ctx, s)
		if err != nil {
			return err
		}
		if !works {
			return problem.Usage("the product did not accept verify.login").WithFix(fix)
		}
	}
	e.login.session = s
	return e.login.save()
}

// loginWorks goes back to where the login ended. That page must show what the last
// step expects, or else no longer have the login's last field.
func (e *Examiner) loginWorks(ctx context.Context, s session) (bool, error) {
	if err := e.env.NewVisit(ctx, s.State); err != nil {
		return false, err
	}
	page, err := e.env.Browse(ctx, evidence.Step{Open: s.Landing})
	expect := e.login.steps[len(e.login.steps)-1].Expect
	switch {
	case err != nil || isDeploying(page.Status): // neither shows that the login has ended
		return true, err
	case page.Failure != "" || page.Status == 401 || page.Status == 403:
		return false, nil
	case expect != nil:
		return firstMissing(page.Text, expect) == "", nil
	}
	for _, step := range slices.Backward(e.login.steps) {
		if step.Fill != "" {
			page, err = e.env.Browse(ctx, evidence.Step{Fill: step.Fill})
			return page.Absent, err
		}
	}
	return true, nil
}

// hideState adds the values of cookies and stored items to the secrets, except for short or plain ones
// such as "dark" or "1".
func (e *Examiner) hideState(state gjson.Result) {
	const shortest = 8
	if state.Type != gjson.JSON || !gjson.Valid(state.Raw) {
		return
	}
	for key, value := range state.ForEach {
		isNamed := slices.Contains([]string{"name", "domain", "path", "origin", "url"}, strings.ToLower(key.Str))
		if len(value.Str) >= shortest && !isNamed && !isPlainWord.MatchString(value.Str) {
			e.secrets.add(value.Str)
		}
		e.hideState(gjson.Parse(cmp.Or(value.Str, value.Raw))) // a stored item may be JSON, with a token in it
	}
}

var isPlainWord = lazy.Regexp(`^[A-Za-z][a-z]{0,11}$`) // such as "settings", which pages show too
