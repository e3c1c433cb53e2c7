// Package demo creates a home with the sample workspaces, and lists example queries for it.
package demo

import (
	"context"
	"fmt"

	"nbscout/home"
	"nbscout/service"
	"nbscout/service/demo/sample"
	"nbscout/service/sources"
)

// Queries are the examples that the demo suggests.
var Queries = []struct{ Query, About string }{
	{`"merge into" lang:sql`, "a phrase, in SQL cells"},
	{"writes:sales.orders", "who writes this table?"},
	{"name:orders_daily scope:notebook -dropDuplicates title:read", "lacking a fix"},
	{"calls:lib/common source:prod", "who depends on the shared helpers?"},
	{"has:secret", "credentials left in cells"},
	{`re:"/mnt/\w+" modified:30d`, "mount paths in notebooks changed this month"},
	{"churn lang:md", "prose, rendered as Markdown"},
	{"is:clone user:tomas", "what has Tomas copied?"},
}

// InstallDemo adds the sample workspaces to a new home in dir.
func InstallDemo(ctx context.Context, dir string) (*service.Service, error) {
	svc, err := service.Open(dir)
	if err != nil {
		return nil, err
	}
	configured, err := svc.ListSources()
	if err != nil {
		return nil, err
	}
	for _, s := range configured {
		if s.Kind != home.Demo {
			return nil, fmt.Errorf("home %s contains the non-demo source %s; pass an empty directory",
				svc.Directory(), s.Name)
		}
	}
	for _, name := range sample.Names {
		reports, err := svc.SourceManager().AddSource(ctx,
			sources.AddRequest{Spec: string(home.Demo) + ":" + name, Permissions: new(true)})
		if err == nil {
			err = reports[0].Err
		}
		if err != nil {
			return nil, err
		}
	}
	return svc, nil
}
