# Usage: FILE.csv TASK ALPHA [TARGET ...]. Prints CPU seconds per call, then the answers:
# one arc a line for a graph (an undirected edge in both directions), or one set a line per target.
suppressMessages(library(bnlearn))
arguments <- commandArgs(trailingOnly = TRUE)
task <- arguments[2]
alpha <- as.numeric(arguments[3])
targets <- arguments[-(1:3)]
data <- read.csv(arguments[1], stringsAsFactors = TRUE, check.names = FALSE)

neighbours <- function(target) learn.nbr(data, target, method = "si.hiton.pc", alpha = alpha)

# bnlearn has no HITON-MB, so it is put together here from learn.nbr, with symmetry.
hiton_blanket <- function(target) {
  known <- list()
  around <- function(node) {
    if (is.null(known[[node]])) known[[node]] <<- neighbours(node)
    known[[node]]
  }
  depends <- function(other, given) ci.test(target, other, given, data = data)$p.value <= alpha
  near <- Filter(function(node) target %in% around(node), around(target))
  spouses <- character(0)
  for (child in near) {
    for (other in setdiff(around(child), c(target, near, spouses))) {
      # learn.nbr does not return separating sets, so all the neighbours stand in for one.
      if (depends(other, near) && child %in% around(other)) spouses <- c(spouses, other)
    }
  }
  c(near, spouses)
}

search <- switch(task,
  "iamb" = function(target) learn.mb(data, target, method = "iamb", alpha = alpha),
  "hiton-pc" = neighbours,
  "hiton" = hiton_blanket,
  "pc" = function() pc.stable(data, alpha = alpha),
  "mmhc" = function() cpdag(mmhc(data, restrict.args = list(alpha = alpha)))
)
if (length(targets) > 0) {
  invisible(search(targets[1]))
  spent <- system.time(found <- lapply(targets, search))
  lines <- vapply(found, paste, "", collapse = "\t")
} else {
  spent <- system.time(found <- suppressWarnings(search()))
  lines <- paste(found$arcs[, 1], found$arcs[, 2], sep = "\t")
}
writeLines(c(format(sum(spent[1:2]) / max(length(targets), 1)), lines))
