package sources

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"nbscout/crawl"
	"nbscout/crawl/databricks"
	"nbscout/crawl/local"
	"nbscout/crawl/signin"
	"nbscout/crawl/synapse"
	"nbscout/crawl/zeppelin"
	"nbscout/home"
	"nbscout/notebook/format"
	"nbscout/service/demo/sample"
)

// openClient returns a client for s. It sends no request.
func openClient(ctx context.Context, s home.Source, opts SyncOptions) (crawl.Source, error) {
	parallel, rate := cmp.Or(opts.Parallel, s.Parallel), cmp.Or(opts.Rate, s.Rate)
	switch s.Kind {
	case home.Local:
		encoding, err := format.ParseEncoding(s.Encoding)
		source := local.New(s.Location)
		source.Encoding = encoding
		return source, err
	case home.Databricks:
		profile, err := signin.LoadDatabricksProfile(s.Location)
		if err != nil {
			return nil, err
		}
		return databricks.New(ctx, profile, databricks.Options{Parallel: parallel, Rate: rate})
	case home.Zeppelin:
		return zeppelin.New(zeppelin.Config{
			URL: s.Location, User: s.User, Password: newPasswordGetter(s, opts), Parallel: parallel, Rate: rate,
		})
	case home.Synapse:
		return synapse.New(ctx, synapse.Config{Workspace: s.Location, Rate: rate})
	case home.Demo:
		return sample.New(s.Location, time.Now())
	}
	return nil, fmt.Errorf("invalid kind %q in the config: expected local, databricks, zeppelin or synapse", s.Kind)
}

func newPasswordGetter(s home.Source, opts SyncOptions) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		password := signin.Password{Command: s.PasswordCommand, Variable: zeppelin.PasswordVariable}
		if opts.AskPassword != nil {
			password.Prompt = func() (string, error) { return opts.AskPassword(ctx, s.Location) }
		}
		return password.GetPassword(ctx)
	}
}

// connectClient signs in to a source, and checks that it still resolves to the workspace that was added.
func connectClient(ctx context.Context, s home.Source, opts SyncOptions) (crawl.Source, error) {
	client, err := openClient(ctx, s, opts)
	if err != nil {
		return nil, err
	}
	identity, err := client.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return client, checkIdentity(s, identity)
}

func checkIdentity(s home.Source, identity string) error {
	if s.Identity == "" || s.Identity == identity {
		return nil
	}
	return wrapWithRebindHint(s, fmt.Errorf("%s %w: stored identity %s, current identity %s", s.Name,
		crawl.ErrIdentityChanged, s.Identity, identity))
}

func wrapWithRebindHint(s home.Source, err error) error {
	return fmt.Errorf("%w\nRestore its location, or accept the new one with: nbscout add %s --name %s --rebind", err,
		crawl.QuoteShellWord(s.Spec()), s.Name)
}
