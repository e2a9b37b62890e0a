# Usage: bnlearn_roles.R FILE.csv METHOD...
# Prints one line for each method: its name, its CPU seconds, then its arcs as tail>head.
# An undirected edge comes as two arcs. Score searches give their DAG.
suppressMessages(library(bnlearn))
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], check.names = FALSE, stringsAsFactors = TRUE)
data <- data[, sapply(data, function(column) length(unique(column)) > 1)]
for (method in arguments[-1]) {
  learn <- function() suppressWarnings(get(method)(data))
  seconds <- sum(system.time(graph <- learn())[1:2])
  if (seconds < 0.05) {
    seconds <- sum(system.time(for (i in 1:5) learn())[1:2]) / 5
  }
  show <- function(name, found) {
    cat(name, seconds, sprintf("%s>%s", found[, 1], found[, 2]), "\n")
  }
  show(method, arcs(graph))
  show(paste0(method, ".cpdag"), arcs(suppressWarnings(cpdag(graph))))
}
