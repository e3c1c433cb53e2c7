package run

// A StepRow is a Step with the Preview fields that apply to it, for machine-readable output.
type StepRow struct {
	Step
	Where    string   `json:"where"`
	Warnings []string `json:"flags,omitzero"`
}

// ListStepRows returns a row for each step.
func (p Preview) ListStepRows() []StepRow {
	rows := make([]StepRow, len(p.Steps))
	for i, step := range p.Steps {
		rows[i] = StepRow{Step: step, Where: p.Target}
	}
	for _, warning := range p.Warnings {
		text := warning.String()
		for _, i := range warning.Steps {
			rows[i].Warnings = append(rows[i].Warnings, text)
		}
	}
	return rows
}
