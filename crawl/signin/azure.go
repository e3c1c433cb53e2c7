package signin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"nbscout/crawl"
	"nbscout/crawl/httpclient"
)

// SynapseTokenVariable is the name of the environment variable that contains a Synapse access token.
const SynapseTokenVariable = "NBSCOUT_SYNAPSE_TOKEN"

// A cloud is an Azure cloud environment: its login host and its workspace domains.
type cloud struct{ login, databricks, synapse string }

var clouds = [...]cloud{
	{"login.microsoftonline.com", "azuredatabricks.net", "dev.azuresynapse.net"},
	{"login.microsoftonline.us", "databricks.azure.us", "dev.azuresynapse.usgovcloudapi.net"},
	{"login.chinacloudapi.cn", "databricks.azure.cn", "dev.azuresynapse.azure.cn"},
}

// findCloud returns the cloud whose domain matches the URL base, or the public cloud and false.
func findCloud(base string) (cloud, bool) {
	u, err := url.Parse(base)
	if err != nil {
		return clouds[0], false
	}
	for _, c := range clouds {
		if strings.HasSuffix(u.Hostname(), "."+c.databricks) || strings.HasSuffix(u.Hostname(), "."+c.synapse) {
			return c, true
		}
	}
	return clouds[0], false
}

// NewSynapseTokenSource returns a token source for the workspace at base, and the remedy for a rejected token. It uses
// SynapseTokenVariable, else a service principal in the AZURE_* or ARM_* variables, else the Azure CLI.
func NewSynapseTokenSource(ctx context.Context, base *url.URL) (tokens oauth2.TokenSource, remedy string, err error) {
	token := strings.TrimSpace(os.Getenv(SynapseTokenVariable))
	if token != "" {
		tokens, err := newStaticTokenSource(SynapseTokenVariable, token)
		return tokens, "set a new token in " + SynapseTokenVariable + ", or unset it and run: az login", err
	}
	cloud, onAzure := findCloud(base.String())
	if !onAzure && !httpclient.IsLoopback(base) {
		return nil, "", fmt.Errorf("%w: %s is not a Synapse host, so the Azure access token is not sent to it; "+
			"use the workspace's development endpoint, https://NAME.%s",
			crawl.ErrSignIn, base.Host, cloud.synapse)
	}
	resource := "https://" + cloud.synapse
	fetchFromCLI := func(ctx context.Context) (*oauth2.Token, error) {
		return fetchAzureCLIToken(ctx, resource, os.Getenv("AZURE_TENANT_ID"))
	}
	source := &refreshingTokenSource{ctx: ctx, subject: base.Host, remedy: "run: az login", fetch: fetchFromCLI}
	for _, prefix := range []string{"AZURE_", "ARM_"} {
		sp := servicePrincipal{
			tenant: os.Getenv(prefix + "TENANT_ID"), id: os.Getenv(prefix + "CLIENT_ID"),
			secret: os.Getenv(prefix + "CLIENT_SECRET"),
		}
		if sp.secret != "" {
			source.remedy = fmt.Sprintf("check %[1]sTENANT_ID, %[1]sCLIENT_ID and %[1]sCLIENT_SECRET", prefix)
			source.fetch = func(ctx context.Context) (*oauth2.Token, error) { return sp.fetchToken(ctx, cloud, resource) }
			break
		}
	}
	return source, source.remedy, nil
}

type servicePrincipal struct{ tenant, id, secret string }

func (sp servicePrincipal) isComplete() bool { return sp.id != "" && sp.secret != "" }

func (sp servicePrincipal) fetchToken(ctx context.Context, environment cloud, resource string) (*oauth2.Token, error) {
	if sp.tenant == "" || !sp.isComplete() {
		return nil, errors.New("an Azure service principal requires a tenant ID, a client ID and a client secret")
	}
	login, err := httpclient.ParseBaseURL(cmp.Or(os.Getenv("AZURE_AUTHORITY_HOST"), environment.login))
	if err == nil {
		err = httpclient.CheckSecureTransport(login)
	}
	if err != nil {
		return nil, fmt.Errorf("invalid AZURE_AUTHORITY_HOST: %w", err)
	}
	return exchangeClientCredentials(ctx, clientcredentials.Config{
		ClientID: sp.id, ClientSecret: sp.secret, Scopes: []string{resource + "/.default"},
		TokenURL:  login.String() + "/" + url.PathEscape(sp.tenant) + "/oauth2/v2.0/token",
		AuthStyle: oauth2.AuthStyleInParams,
	})
}

func fetchAzureCLIToken(ctx context.Context, resource, tenant string) (*oauth2.Token, error) {
	args := []string{"az", "account", "get-access-token", "--resource", resource, "--output", "json"}
	if tenant != "" {
		args = append(args, "--tenant", tenant)
	}
	out, err := runCredentialCommand(ctx, args, nil)
	if err != nil {
		return nil, err
	}
	var response struct {
		AccessToken string      `json:"accessToken"`
		Epoch       json.Number `json:"expires_on"` // Azure CLI 2.54 and later print this field
		Local       string      `json:"expiresOn"`
	}
	if json.Unmarshal(out, &response) != nil || response.AccessToken == "" {
		return nil, errors.New("`az account get-access-token` returned no access token on stdout")
	}
	token := &oauth2.Token{AccessToken: response.AccessToken}
	if seconds, err := response.Epoch.Int64(); err == nil {
		token.Expiry = time.Unix(seconds, 0)
	} else if local, err := time.ParseInLocation(time.DateTime, response.Local, time.Local); err == nil {
		token.Expiry = local
	}
	return token, nil
}
