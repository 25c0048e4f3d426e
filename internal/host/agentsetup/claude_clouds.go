package agentsetup

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/host/secret/signer"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

const (
	fixAWS = "give AWS's own tools credentials that may call Bedrock, as with `aws sso login` or AWS_PROFILE, " +
		"or set AWS_BEARER_TOKEN_BEDROCK"
	fixGoogle = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS"
	// defaultVertexRegion is Claude Code's, for a user who has set none.
	defaultVertexRegion = "us-east5"
)

// cloudAccount returns the account for a cloud, with no Signer yet. Claude Code sends its placeholder as it would a
// token for a company's own gateway to that cloud.
func cloudAccount(cloud model.Vendor, address, tokenVariable string) (*gateway.Account, error) {
	variable := cloud.Info().URLVariable
	endpoint, err := parseEndpoint(Choice{cmp.Or(getenv(variable), address), variable}, cloud)
	if err != nil {
		return nil, err
	}
	key, err := credential.InVariable(tokenVariable, credential.AuthToken)
	if err != nil {
		return nil, err
	}
	key.Vendor = cloud
	key.Kind = credential.AuthToken
	key.Source = cmp.Or(key.Source, "no key")
	account := &gateway.Account{Credential: key, Endpoint: endpoint}
	return account, addCustomHeaders(account)
}

func (s *search) bedrockAccount() (*gateway.Account, error) {
	aws, err := signer.NewAWS(s.ctx)
	if err != nil {
		return nil, problem.Usage("CLAUDE_CODE_USE_BEDROCK is set, and ralph-box cannot %v", err).WithFix(fixAWS)
	}
	s.Env = append(s.Env, "AWS_REGION="+aws.Region)
	isBehindProxy := isOn("CLAUDE_CODE_SKIP_BEDROCK_AUTH")
	tokenVariable := "AWS_BEARER_TOKEN_BEDROCK"
	if isBehindProxy && getenv(tokenVariable) == "" {
		tokenVariable = string(credential.AuthToken)
	}
	usual := "https://bedrock-runtime." + aws.Region + ".amazonaws.com"
	address := cmp.Or(getenv("AWS_ENDPOINT_URL_BEDROCK_RUNTIME"), usual)
	account, err := cloudAccount(model.Bedrock, address, tokenVariable)
	if err != nil {
		return nil, err
	}
	account.Fix = fixAWS
	if account.Secret == "" && !isBehindProxy {
		account.Signer = aws
		account.Source = "your AWS credentials"
	}
	return account, nil
}

func (s *search) vertexAccount() (*gateway.Account, error) {
	// Claude Code lets Google's own variables outrank its own.
	project := getenv("GCLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID")
	region := cmp.Or(getenv("CLOUD_ML_REGION"), defaultVertexRegion)
	isBehindProxy := isOn("CLAUDE_CODE_SKIP_VERTEX_AUTH")
	tokenVariable := ""
	if isBehindProxy {
		tokenVariable = string(credential.AuthToken)
	}
	account, err := cloudAccount(model.Vertex, vertexEndpoint(region).String(), tokenVariable)
	if err != nil {
		return nil, err
	}
	account.Fix = fixGoogle
	if !isBehindProxy {
		google, err := signer.NewGoogle(s.ctx)
		if err != nil {
			return nil, problem.Usage("CLAUDE_CODE_USE_VERTEX is set, and %v", err).WithFix(fixGoogle)
		}
		account.Signer = google
		account.Source = "your Google Cloud credentials"
		project = cmp.Or(project, google.Project)
	}
	if project == "" {
		return nil, problem.Usage("CLAUDE_CODE_USE_VERTEX is set, and no Google Cloud project is named").
			WithFix("set ANTHROPIC_VERTEX_PROJECT_ID")
	}
	s.Env = append(s.Env, "ANTHROPIC_VERTEX_PROJECT_ID="+project, "CLOUD_ML_REGION="+region)
	account.Route = vertexRoute(project, account.Endpoint)
	return account, nil
}

// vertexPath matches the start of a route of Vertex's. Its groups are the project and the region.
var vertexPath = lazy.Regexp(`^/v1/projects/([^/]+)/locations/([a-z\d-]+)/`)

// vertexRoute keeps requests to one project. Each goes to its own region's host, since VERTEX_REGION_CLAUDE_* can put
// a model in another region than the rest.
func vertexRoute(project string, usual *url.URL) func(string) (*url.URL, error) {
	hasOwnAddress := getenv(model.Vertex.Info().URLVariable) != ""
	return func(path string) (*url.URL, error) {
		match := vertexPath.FindStringSubmatch(path)
		switch {
		case match == nil || match[1] != project:
			return nil, fmt.Errorf("ralph-box forwards only requests for the Google Cloud project %s", project)
		case hasOwnAddress:
			return usual, nil
		default:
			return vertexEndpoint(match[2]), nil
		}
	}
}

func vertexEndpoint(region string) *url.URL {
	host := region + "-aiplatform.googleapis.com"
	switch {
	case region == "global":
		host = "aiplatform.googleapis.com"
	case !strings.Contains(region, "-"): // a group of regions, such as "eu"
		host = "aiplatform." + region + ".rep.googleapis.com"
	}
	return &url.URL{Scheme: "https", Host: host, Path: "/v1"}
}
