#!/bin/sh
# Prints the rows of a query as CSV. It needs DBHub, configured as "db".
#
#   query-to-csv.sh 'select * from fruit' > fruit.csv
set -eu

mcpbus call db execute_sql sql="$1" --data --jq '.data.statements[0].rows' -o csv
