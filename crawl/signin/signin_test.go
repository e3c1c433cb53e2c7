package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/oauth2"

	"nbscout/crawl"
)

// An authFixture is an isolated environment: a profile file, variables, programs, and a loopback server that acts as
// both the workspace and the Azure login service.
type authFixture struct {
	*testing.T
	dir, host     string
	tokenEndpoint string
	failures      int // remaining HTTP 503 responses of the token endpoint
}

func newAuthFixture(t *testing.T, profiles string, variables ...string) *authFixture {
	m := &authFixture{T: t, dir: t.TempDir()}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.host, m.tokenEndpoint = server.URL, server.URL+"/oidc/v1/token"
	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(setting, "=")
		prefix, _, _ := strings.Cut(name, "_")
		if slices.Contains([]string{"DATABRICKS", "ARM", "AZURE", "NBSCOUT"}, prefix) {
			t.Setenv(name, "")
		}
	}
	for _, setting := range append([]string{
		"PATH=" + m.dir, "HOME=" + m.dir, "AZURE_AUTHORITY_HOST=$HOST",
	}, variables...) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, strings.ReplaceAll(value, "$HOST", m.host))
	}
	if profiles != "" {
		m.writeFile(".databrickscfg", strings.ReplaceAll(profiles, "$HOST", m.host))
	}
	return m
}

func (m *authFixture) writeFile(name, text string) {
	if err := os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o700); err != nil {
		m.Fatal(err)
	}
}

func (m *authFixture) installProgram(name, script string) {
	m.writeFile(name, "#!/bin/sh\n"+script+"\n")
}

func (m *authFixture) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	id, secret, inHeader := r.BasicAuth()
	if !inHeader {
		id, secret = r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	}
	switch {
	case r.URL.Path == "/oidc/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"token_endpoint": %q}`, m.tokenEndpoint)
	case r.URL.Path == "/aad/auth":
		http.Redirect(w, r, m.host+"/found-tenant/oauth2/authorize?client_id=x", http.StatusFound)
	case m.failures > 0:
		m.failures--
		w.WriteHeader(http.StatusServiceUnavailable)
	case secret != "right-secret":
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error": "invalid_client", "error_description": "%s is wrong (%s)"}`, secret,
			r.Header.Get("Authorization"))
	default:
		fmt.Fprintf(w, `{"access_token": "%s %s %s", "expires_in": 3600}`, r.URL.Path, id, r.PostFormValue("scope"))
	}
}

func (m *authFixture) getAccessToken(profile string) (string, error) {
	p, err := LoadDatabricksProfile(profile)
	if err != nil {
		return "", err
	}
	return getFirstToken(p.NewTokenSource(m.Context()))
}

func getFirstToken(tokens oauth2.TokenSource, err error) (string, error) {
	if err != nil {
		return "", err
	}
	token, err := tokens.Token()
	if err != nil {
		return "", err
	}
	return token.AccessToken, nil
}

// The fake programs print their arguments as the token.
const (
	fakeDatabricks = `echo "{\"access_token\": \"$* $DATABRICKS_HOST$DATABRICKS_TOKEN\", ` +
		`\"expiry\": \"2099-01-01T00:00:00.5+02:00\"}"`
	fakeAz = `echo "{\"accessToken\": \"$*\", \"expiresOn\": \"2099-01-01 00:00:00.000000\"}"`
)

func TestCredentialPrecedence(t *testing.T) {
	const otherHost, azureScope = "DATABRICKS_HOST=https://other.invalid", " " + azureDatabricksResourceID + "/.default"
	for name, tc := range map[string]struct {
		file, profile string
		variables     []string
		want          string
	}{
		"token":            {"[a]\nhost=$HOST\ntoken = t#1 # note", "a", nil, "t#1"},
		"saved on Windows": {"\ufeff[a]\r\nhost=$HOST\r\ntoken=t\r\n", "a", nil, "t"},
		"DEFAULT":          {"[DEFAULT]\nhost=$HOST\ntoken=t", "", nil, "t"},
		"default_profile": {
			"[__settings__]\ndefault_profile=a\n[DEFAULT]\nhost=$HOST\ntoken=x\n[a]\nhost=$HOST\ntoken=t", "", nil, "t",
		},
		"profile variable": {
			"[a]\nhost=$HOST\ntoken=t", "", []string{"DATABRICKS_CONFIG_PROFILE=a", otherHost}, "t",
		},
		"variables alone":      {"", "", []string{"DATABRICKS_HOST=$HOST", "DATABRICKS_TOKEN=t\n"}, "t"},
		"variables as DEFAULT": {"", "DEFAULT", []string{"DATABRICKS_HOST=$HOST", "DATABRICKS_TOKEN=t"}, "t"},
		"profile overrides variables": {
			"[a]\nhost=$HOST\ntoken=t", "a", []string{"DATABRICKS_HOST=$HOST", "DATABRICKS_TOKEN=x"}, "t",
		},
		"token for this host": {
			"[a]\nhost=$HOST", "a", []string{"DATABRICKS_HOST=$HOST/", "DATABRICKS_TOKEN=t"}, "t",
		},
		"token for another": {
			"[a]\nhost=$HOST", "a", []string{otherHost, "DATABRICKS_TOKEN=x"}, "auth token --profile a ",
		},
		"token for no host": {"[a]\nhost=$HOST", "a", []string{"DATABRICKS_TOKEN=x"}, "auth token --profile a "},
		"another workspace's": {
			"[a]\nhost=$HOST?w=1", "a", []string{"DATABRICKS_HOST=$HOST?w=2", "DATABRICKS_TOKEN=x"}, "auth token --profile a ",
		},
		"nothing is inherited": {
			"[DEFAULT]\ntoken=x\n[a]\ntoken=x\n[a.b]\nhost=$HOST", "a.b", nil, "auth token --profile a.b ",
		},
		"OAuth": {
			"[a]\nhost=$HOST\nclient_id=id\nclient_secret=right-secret", "a", nil, "/oidc/v1/token id all-apis",
		},
		"auth_type chooses": {
			"[a]\nhost=$HOST\ntoken=x\nauth_type=databricks-cli", "a", nil, "auth token --profile a ",
		},
		"Terraform's variables": {
			"", "", []string{"DATABRICKS_HOST=$HOST", "DATABRICKS_TOKEN=t", "ARM_CLIENT_ID=i", "ARM_CLIENT_SECRET=s"}, "t",
		},
		"Azure CLI": {"[a]\nhost=$HOST\nauth_type=azure-cli", "a", nil,
			"account get-access-token --resource " + azureDatabricksResourceID + " --output json --tenant found-tenant"},
		"Azure principal": {"[a]\nhost=$HOST\nazure_tenant_id=ten\nazure_client_id=id\nazure_client_secret=right-secret",
			"a", nil, "/ten/oauth2/v2.0/token id" + azureScope},
		"Azure variables": {"[a]\nhost=$HOST\nauth_type=azure-client-secret", "a",
			[]string{"ARM_CLIENT_ID=id", "ARM_CLIENT_SECRET=right-secret"},
			"/found-tenant/oauth2/v2.0/token id" + azureScope},
	} {
		t.Run(name, func(t *testing.T) {
			m := newAuthFixture(t, tc.file, tc.variables...)
			m.installProgram("databricks", fakeDatabricks)
			m.installProgram("az", fakeAz)
			if got, err := m.getAccessToken(tc.profile); got != tc.want || err != nil {
				t.Errorf("access token = %q, error = %v; want %q and nil", got, err, tc.want)
			}
			if p, _ := LoadDatabricksProfile(tc.profile); p.Host != m.host {
				t.Errorf("Host = %s, want %s", p.Host, m.host)
			}
		})
	}
}

func TestAuthMethodOrderOnAzure(t *testing.T) {
	const file = "[a]\nhost=adb-1.2.azuredatabricks.net\n[b]\nhost=azuredatabricks.net.invalid"
	listMethods := func(name string) string {
		p, _ := LoadDatabricksProfile(name)
		names, _ := p.selectAuthMethods()
		return strings.Join(names, " ")
	}
	newAuthFixture(t, file)
	if a, b := listMethods("a"), listMethods("b"); a != "databricks-cli azure-cli" || b != "databricks-cli" {
		t.Errorf("auth methods of profile a = %q, of profile b = %q; want %q and %q",
			a, b, "databricks-cli azure-cli", "databricks-cli")
	}
	newAuthFixture(t, file, "ARM_CLIENT_ID=id", "ARM_CLIENT_SECRET=s")
	if a, b := listMethods("a"), listMethods("b"); a != "databricks-cli azure-client-secret" || b != "databricks-cli" {
		t.Errorf("with a service principal: auth methods of profile a = %q, of profile b = %q; want %q and %q",
			a, b, "databricks-cli azure-client-secret", "databricks-cli")
	}
}

func TestErrorsIncludeRemedyAndNoSecret(t *testing.T) {
	for file, want := range map[string]string{
		"[b]\nhost=$HOST": "(it has b); create it with: " +
			"databricks auth login --host URL --profile a",
		"[a]\ntoken=hunter2":       "has no host",
		"[a]\nhost=$HOST\nhunter2": "is malformed",
		"[a]\nhost=ftp://x":        `profile "a": the server URL`,
		"[a]\nhost=$HOST": "`databricks` is not installed; run: " +
			"databricks auth login --host http://127.0.0.1",
		"[a]\nhost=$HOST\nauth_type=azure-cli":          "`az` failed: Please log in.; run: az login",
		"[a]\nhost=$HOST\nauth_type=azure-msi":          "does not support",
		"[a]\nhost=$HOST\nusername=u\npassword=hunter2": "does not support",
		"[a]\nhost=$HOST\ntoken=Bearer hunter2":         "paste it again",
		"[a]\nhost=$HOST\nclient_id=i":                  "requires client_id and client_secret",
		"[a]\nhost=$HOST\ntoken=hunter2\nclient_id=i":   "choose one with auth_type",
		"[a]\nhost=$HOST\nclient_id=i\nclient_secret=hunter2": `invalid_client [redacted] is wrong (Basic [redacted]); ` +
			`check the client id and secret of profile "a"`,
		"[a]\nhost=http://a.invalid\ntoken=hunter2":           "plain HTTP",
		"[a]\nhost=https://accounts.a.invalid\ntoken=hunter2": "account console",
	} {
		m := newAuthFixture(t, file)
		m.installProgram("az", "echo hunter2; echo Please log in. >&2; exit 1")
		_, err := m.getAccessToken("a")
		p, _ := LoadDatabricksProfile("a")
		if text := fmt.Sprintf("%v %+v", err, p); !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
			t.Errorf("profile file %q: error and profile = %s, want substring %q and no secret", file, text, want)
		}
	}
}

func TestTokenEndpointIsRetriedAndMustBeSameOrigin(t *testing.T) {
	const file = "[a]\nhost=$HOST\nclient_id=id\nclient_secret=right-secret"
	other := newAuthFixture(t, "")
	m := newAuthFixture(t, file)
	m.failures = 1
	if _, err := m.getAccessToken("a"); err != nil {
		t.Errorf("after one HTTP 503: error = %v, want nil", err)
	}
	m.tokenEndpoint = other.tokenEndpoint
	_, err := m.getAccessToken("a")
	if !errors.Is(err, crawl.ErrSignIn) || !strings.Contains(err.Error(), "was not sent") {
		t.Errorf("cross-origin token endpoint: error = %v, want ErrSignIn", err)
	}
}

func TestListProfiles(t *testing.T) {
	newAuthFixture(t, "[__settings__]\nhost=x\n[b]\nhost=B.invalid:443/browse?o=42#notebook/1\n"+
		"[empty]\n[a]\nhost=https://accounts.invalid\nworkspace_id=none")
	profiles, err := ListDatabricksProfiles()
	var got []string
	for _, p := range profiles {
		got = append(got, fmt.Sprint(p.Name, " ", p.Host, " ", p.WorkspaceID, " ", p.IsAccount()))
	}
	want := []string{"b https://b.invalid 42 false", "a https://accounts.invalid  true"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("ListDatabricksProfiles = %q, error = %v; want %q and nil", got, err, want)
	}
	newAuthFixture(t, "")
	if profiles, err := ListDatabricksProfiles(); profiles != nil || err != nil {
		t.Errorf("missing file: ListDatabricksProfiles = %v, %v; want nil, nil", profiles, err)
	}
}

func TestTokenIsRenewedBeforeExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fetches, down := 0, false
		source := &refreshingTokenSource{ctx: t.Context(), fetch: func(context.Context) (*oauth2.Token, error) {
			fetches++
			if down {
				return nil, transientError{errors.New("token endpoint unavailable")}
			}
			return &oauth2.Token{AccessToken: fmt.Sprint(fetches), Expiry: time.Now().Add(time.Hour)}, nil
		}}
		for range 3 * 3600 {
			var workers sync.WaitGroup
			for range 2 {
				workers.Go(func() {
					if token, err := source.Token(); err != nil || time.Until(token.Expiry) < time.Minute {
						t.Errorf("Token() = %v, error = %v; want a token valid for at least 1 minute and nil", token, err)
					}
				})
			}
			workers.Wait()
			time.Sleep(time.Second)
		}
		source.Expire("1") // token 1 was already replaced, so the call has no effect
		source.Expire("4")
		if got, _ := getFirstToken(source, nil); got != "5" {
			t.Errorf("token after three hours and one Expire = %s, want 5", got)
		}
		down = true
		time.Sleep(59 * time.Minute)
		if got, err := getFirstToken(source, nil); got != "5" {
			t.Errorf("after a failed renewal: token = %q, error = %v; want the cached token 5", got, err)
		}
		time.Sleep(time.Minute)
		if _, err := source.Token(); err == nil || errors.Is(err, crawl.ErrSignIn) {
			t.Errorf("token endpoint outage: error = %v, want a transient error", err)
		}
	})
}

func TestRenewalWaitsForRejectedTokenToExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		expiry := time.Now().Add(25 * time.Second)
		source := &refreshingTokenSource{ctx: t.Context(), fetch: func(context.Context) (*oauth2.Token, error) {
			if time.Now().Before(expiry) {
				return &oauth2.Token{AccessToken: "ageing", Expiry: expiry}, nil
			}
			return &oauth2.Token{AccessToken: "new"}, nil
		}}
		rejected, _ := getFirstToken(source, nil)
		source.Expire(rejected)
		if got, err := getFirstToken(source, nil); got != "new" {
			t.Errorf("after Expire(%q): token = %q, error = %v; want token %q", rejected, got, err, "new")
		}
	})
}

func TestSynapseCredentialPrecedence(t *testing.T) {
	for want, variables := range map[string][]string{
		"t": {SynapseTokenVariable + "=t", "AZURE_CLIENT_SECRET=x"},
		"/ten/oauth2/v2.0/token id https://dev.azuresynapse.net/.default": {
			"AZURE_TENANT_ID=ten", "AZURE_CLIENT_ID=id", "AZURE_CLIENT_SECRET=right-secret",
		},
		"account get-access-token --resource https://dev.azuresynapse.net --output json": nil,
	} {
		m := newAuthFixture(t, "", variables...)
		m.installProgram("az", fakeAz)
		base, _ := url.Parse(m.host)
		tokens, _, err := NewSynapseTokenSource(t.Context(), base)
		if got, err := getFirstToken(tokens, err); got != want {
			t.Errorf("Synapse token = %q, error = %v; want %q", got, err, want)
		}
	}
	newAuthFixture(t, "")
	_, _, err := NewSynapseTokenSource(t.Context(), &url.URL{Scheme: "https", Host: "w.dev.azuresynapse.net.invalid"})
	if !errors.Is(err, crawl.ErrSignIn) {
		t.Errorf("non-Azure host: error = %v, want ErrSignIn", err)
	}
}

func TestPasswordSourcePrecedence(t *testing.T) {
	m := newAuthFixture(t, "", "SECRET=from variable")
	m.installProgram("vault", `printf '%s \r\nurl: x\n' "$1"`)
	m.installProgram("locked", "echo hunter2; echo it is locked >&2; exit 1")
	prompt := func() (string, error) { return "typed", nil }
	for want, p := range map[string]Password{
		"$x; y ":        {Command: []string{"vault", "$x; y"}, Variable: "SECRET"},
		"from variable": {Variable: "SECRET", Prompt: prompt},
		"typed":         {Variable: "UNSET", Prompt: prompt},
		"password_command: `locked` failed: it is locked": {Command: []string{"locked"}, Prompt: prompt},
		"a password is required: set UNSET":               {Variable: "UNSET"},
	} {
		if got, err := p.GetPassword(t.Context()); got != want && !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("GetPassword = %q, error = %v; want password or error prefix %q", got, err, want)
		}
	}
}
