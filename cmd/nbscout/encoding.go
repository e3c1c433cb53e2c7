package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"nbscout/notebook"
	"nbscout/notebook/format"
	"nbscout/service"
	"nbscout/tui/render"
)

// An encodingFlag is the value of --encoding.
type encodingFlag struct {
	value *format.Encoding // nil if the flag is not set
}

func (f *encodingFlag) registerFlags(cmd *cobra.Command) {
	cmd.Flags().Var(f, "encoding", "decode files that are not valid UTF-8 as `NAME`")
	names := []string{"windows-1252", "windows-1250", "windows-1251", "shift_jis", "gbk", "big5", "euc-kr", "utf-8"}
	_ = cmd.RegisterFlagCompletionFunc("encoding", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

func (f *encodingFlag) Type() string { return "string" }

func (f *encodingFlag) String() string {
	if f.value == nil {
		return ""
	}
	return f.value.String()
}

func (f *encodingFlag) Set(name string) error {
	encoding, err := format.ParseEncoding(name)
	f.value = &encoding
	return err
}

// getEncoding returns the encoding for file: the value of --encoding, or else that of the source that contains file.
func (a *app) getEncoding(file string) format.Encoding {
	if a.encoding.value != nil {
		return *a.encoding.value
	}
	svc, err := a.openService()
	if err != nil {
		return format.Encoding{} // reading a file does not require a home
	}
	return svc.FindEncoding(file)
}

// describeEncodingProblem returns the cause and the remedy for the undecoded bytes of the notebook at address.
func (a *app) describeEncodingProblem(address notebook.Address) string {
	name := render.SanitizeLine(address.String())
	if address.Source == "" {
		return fmt.Sprintf("%s is %s. Specify its encoding with --encoding NAME, such as windows-1252.",
			name, format.DescribeUndecodedBytes(a.getEncoding(address.Path).String()))
	}
	spec, encoding := "SOURCE", ""
	if svc, err := a.openService(); err == nil {
		if sourceSpec, sourceEncoding, ok := svc.FindSourceEncoding(address.Source); ok {
			spec, encoding = sourceSpec, sourceEncoding
		}
	}
	return fmt.Sprintf("%s is %s. Specify its encoding, such as windows-1252, with: "+
		"nbscout add %s --name %s --encoding NAME",
		name, format.DescribeUndecodedBytes(encoding), service.QuoteShellWord(spec), address.Source)
}

// printUndecodedNote prints the cause and the remedy if nb has undecoded bytes.
func (a *app) printUndecodedNote(nb *notebook.Notebook) {
	if nb.HasUndecoded() {
		a.printNote("%s", a.describeEncodingProblem(nb.Address()))
	}
}
