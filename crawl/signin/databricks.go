package signin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"nbscout/crawl"
	"nbscout/crawl/httpclient"
)

// The values of auth_type that nbscout supports.
const (
	authPersonalToken  = "pat"
	authOAuthClient    = "oauth-m2m"
	authDatabricksCLI  = "databricks-cli"
	authAzurePrincipal = "azure-client-secret"
	authAzureCLI       = "azure-cli"
)

// azureDatabricksResourceID is the application ID of Databricks, which is the same in every Azure tenant.
const azureDatabricksResourceID = "2ff814a6-3304-4ab8-85cb-cd0e6f879c1d"

// NewTokenSource returns a source that renews the profile's token before it expires. No request is sent until the first
// Token call. Cancelling ctx aborts later renewals. Permanent errors wrap crawl.ErrSignIn.
func (p Profile) NewTokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	methods, err := p.selectAuthMethods()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", crawl.ErrSignIn, err)
	}
	if methods[0] == authPersonalToken {
		return newStaticTokenSource(p.String(), p.credentials.token)
	}
	fetch := func(ctx context.Context) (*oauth2.Token, error) {
		var failures error
		for i, method := range methods {
			token, err := p.fetchToken(ctx, method)
			if err == nil {
				methods = methods[i : i+1] // a renewal must not switch to another identity
				return token, nil
			}
			if failures != nil {
				err = fmt.Errorf("%w; %w", failures, err)
			}
			failures = err
		}
		return nil, failures
	}
	return &refreshingTokenSource{ctx: ctx, subject: p.String(), remedy: p.FormatSignInHint(), fetch: fetch}, nil
}

// selectAuthMethods returns the auth_type values to try, in order.
func (p Profile) selectAuthMethods() ([]string, error) {
	if p.configErr != nil {
		return nil, p.configErr
	}
	if p.IsAccount() {
		return nil, fmt.Errorf("%v is for the account console, which has no notebooks; "+
			"use a profile whose host is a workspace", p)
	}
	host, err := httpclient.ParseBaseURL(p.Host)
	if err == nil {
		err = httpclient.CheckSecureTransport(host)
	}
	if err != nil {
		return nil, fmt.Errorf("%v: %w", p, err)
	}
	if p.authType != "" {
		return []string{p.authType}, p.checkAuthMethod(p.authType)
	}
	_, onAzure := findCloud(p.Host)
	configured := p.listConfiguredMethods(onAzure)
	switch {
	case len(configured) > 1:
		return nil, fmt.Errorf("%v has credentials for %s; choose one with auth_type (DATABRICKS_AUTH_TYPE)",
			p, strings.Join(configured, " and "))
	case len(configured) == 1:
		return configured, p.checkAuthMethod(configured[0])
	case onAzure && p.resolveServicePrincipal().isComplete():
		return []string{authDatabricksCLI, authAzurePrincipal}, nil
	case onAzure:
		return []string{authDatabricksCLI, authAzureCLI}, nil
	}
	return []string{authDatabricksCLI}, nil
}

func (p Profile) listConfiguredMethods(onAzure bool) (configured []string) {
	if p.credentials.token != "" {
		configured = append(configured, authPersonalToken)
	}
	if p.credentials.clientID != "" || p.credentials.clientSecret != "" {
		configured = append(configured, authOAuthClient)
	}
	// ARM_* variables are often set for Terraform, so Databricks credentials take precedence over them.
	fromVariables := p.credentials.azure.secret == getProfileVariable("azure_client_secret")
	if p.credentials.azure.secret != "" && (!fromVariables || onAzure && configured == nil) {
		configured = append(configured, authAzurePrincipal)
	}
	if p.credentials.hasPassword && configured == nil {
		configured = append(configured, "basic")
	}
	return configured
}

func (p Profile) checkAuthMethod(method string) error {
	supported := []string{authPersonalToken, authOAuthClient, authDatabricksCLI, authAzurePrincipal, authAzureCLI}
	newMissingKeysError := func(keys string) error {
		return fmt.Errorf("%v has auth_type %s, which requires %s", p, method, keys)
	}
	switch {
	case method == authPersonalToken && p.credentials.token == "":
		return newMissingKeysError("a token")
	case method == authOAuthClient && (p.credentials.clientID == "" || p.credentials.clientSecret == ""):
		return newMissingKeysError("client_id and client_secret")
	case method == authAzurePrincipal && !p.resolveServicePrincipal().isComplete():
		return newMissingKeysError("azure_client_id and azure_client_secret, or ARM_CLIENT_ID and ARM_CLIENT_SECRET")
	case !slices.Contains(supported, method):
		return fmt.Errorf("%v has auth_type %q, which nbscout does not support; run: %s", p, method, p.formatLoginCommand())
	}
	return nil
}

// resolveServicePrincipal returns the profile's Azure service principal, with missing values from the ARM_* variables.
// The secret is sent to Microsoft, never to the workspace, so any profile may use the variables.
func (p Profile) resolveServicePrincipal() servicePrincipal {
	sp := p.credentials.azure
	envClientID := getProfileVariable("azure_client_id")
	if sp.secret == "" && (sp.id == "" || envClientID == "" || sp.id == envClientID) {
		sp.id, sp.secret = cmp.Or(sp.id, envClientID), getProfileVariable("azure_client_secret")
		sp.tenant = cmp.Or(sp.tenant, getProfileVariable("azure_tenant_id"))
	}
	return sp
}

// FormatSignInHint returns the instruction to show when the profile's credentials are rejected.
func (p Profile) FormatSignInHint() string {
	methods, err := p.selectAuthMethods()
	if err != nil {
		return "run: " + p.formatLoginCommand()
	}
	location := p.String() + " in " + GetProfileFilePath()
	if p.Name == "" {
		location = "your environment"
	}
	last := methods[len(methods)-1]
	switch {
	case last == authPersonalToken && p.Name == "":
		return "set a new token in DATABRICKS_TOKEN"
	case last == authPersonalToken:
		return "create a new token and run: databricks configure --profile " + crawl.QuoteShellWord(p.Name)
	case last == authOAuthClient || last == authAzurePrincipal:
		return "check the client id and secret of " + location + ", and that the service principal belongs to the workspace"
	case methods[0] == authAzureCLI:
		return "run: az login"
	case last == authAzureCLI:
		return "run: az login, or: " + p.formatLoginCommand()
	}
	return "run: " + p.formatLoginCommand()
}

func (p Profile) formatLoginCommand() string {
	command := "databricks auth login --host " + crawl.QuoteShellWord(p.Host)
	if p.Name != "" {
		command += " --profile " + crawl.QuoteShellWord(p.Name)
	}
	return command
}

func (p Profile) fetchToken(ctx context.Context, method string) (*oauth2.Token, error) {
	switch method {
	case authOAuthClient:
		return p.fetchOAuthToken(ctx)
	case authAzurePrincipal:
		sp := p.resolveServicePrincipal()
		if sp.tenant == "" {
			sp.tenant = p.discoverAzureTenant(ctx)
		}
		cloud, _ := findCloud(p.Host)
		return sp.fetchToken(ctx, cloud, azureDatabricksResourceID)
	case authAzureCLI:
		return fetchAzureCLIToken(ctx, azureDatabricksResourceID, p.discoverAzureTenant(ctx))
	}
	return p.fetchCLIToken(ctx)
}

func (p Profile) fetchOAuthToken(ctx context.Context) (*oauth2.Token, error) {
	client, err := httpclient.New(httpclient.Options{BaseURL: p.Host})
	if err != nil {
		return nil, err
	}
	defer client.CloseIdleConnections()
	var server struct {
		TokenEndpoint string `json:"token_endpoint"`
	}
	req := httpclient.Request{Path: "/oidc/.well-known/oauth-authorization-server"}
	if err := client.DoJSON(ctx, req, &server); err != nil {
		err = fmt.Errorf("discover the OAuth token endpoint: %w", err)
		status := httpclient.GetStatusCode(err)
		if status == 0 || status >= 500 {
			return nil, transientError{err}
		}
		return nil, err
	}
	host, _ := url.Parse(p.Host) // httpclient.New has already validated p.Host
	if endpoint, err := url.Parse(server.TokenEndpoint); err != nil || !httpclient.IsSameOrigin(endpoint, host) {
		return nil, fmt.Errorf("the workspace's token endpoint %q is not on host %s, so the client secret was not sent",
			httpclient.TruncateToLine(server.TokenEndpoint), p.Host)
	}
	return exchangeClientCredentials(ctx, clientcredentials.Config{
		ClientID: p.credentials.clientID, ClientSecret: p.credentials.clientSecret,
		TokenURL: server.TokenEndpoint, Scopes: []string{"all-apis"}, AuthStyle: oauth2.AuthStyleInHeader,
	})
}

// discoverAzureTenant returns the workspace's tenant ID, which may differ from the user's default, or "" if unknown.
// Unless the profile sets it, it is parsed from the workspace's redirect to the login page.
func (p Profile) discoverAzureTenant(ctx context.Context) string {
	if p.credentials.azure.tenant != "" {
		return p.credentials.azure.tenant
	}
	client, err := httpclient.New(httpclient.Options{BaseURL: p.Host, Attempts: 2})
	if err != nil {
		return ""
	}
	defer client.CloseIdleConnections()
	err = client.DoJSON(ctx, httpclient.Request{Path: "/aad/auth"}, nil)
	redirect, ok := errors.AsType[*httpclient.StatusError](err)
	if !ok {
		return ""
	}
	login, err := url.Parse(redirect.Location)
	if err != nil {
		return ""
	}
	tenant, _, ok := strings.Cut(strings.TrimPrefix(login.Path, "/"), "/oauth2/")
	if !ok || strings.HasPrefix(tenant, "-") || crawl.QuoteShellWord(tenant) != tenant { // tenant is passed to az
		return ""
	}
	return tenant
}

func (p Profile) fetchCLIToken(ctx context.Context) (*oauth2.Token, error) {
	args := []string{cmp.Or(os.Getenv("DATABRICKS_CLI_PATH"), "databricks"), "auth", "token", "--host", p.Host}
	if p.Name != "" {
		args[3], args[4] = "--profile", p.Name
	}
	// These variables override the profile in the CLI, which would then print another workspace's token.
	overrides := []string{
		"HOST", "TOKEN", "CLIENT_ID", "CLIENT_SECRET", "AUTH_TYPE", "ACCOUNT_ID", "WORKSPACE_ID", "CONFIG_PROFILE",
	}
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		key, ok := strings.CutPrefix(name, "DATABRICKS_")
		return ok && slices.Contains(overrides, key)
	})
	out, err := runCredentialCommand(ctx, args, env)
	if err != nil {
		return nil, err
	}
	var response struct {
		AccessToken string    `json:"access_token"`
		Expiry      time.Time `json:"expiry"`
	}
	if json.Unmarshal(out, &response) != nil || response.AccessToken == "" {
		return nil, errors.New("`databricks auth token` returned no access token on stdout")
	}
	return &oauth2.Token{AccessToken: response.AccessToken, Expiry: response.Expiry}, nil
}
