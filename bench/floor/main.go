// Floor only imports glamour. Its run time is a lower bound on nbscout's start-up time.
package main

import _ "charm.land/glamour/v2"

func main() {}
