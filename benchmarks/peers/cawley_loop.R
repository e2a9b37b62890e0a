# Usage: FOLDER ROWS COLUMNS ALPHA CAP. The folder holds X.bin and y.bin (doubles, by column) and
# held.txt (one resample's held-out rows a line). For each resample this prints six lines: the CPU
# seconds of cv.glmnet and of bnlearn, then the columns of non-causal, blanket, causes+effects and
# causes. A stage that passes CAP seconds is stopped, and its columns are "capped".
suppressMessages({
  library(bnlearn)
  library(glmnet)
})
arguments <- commandArgs(trailingOnly = TRUE)
n <- as.integer(arguments[2])
p <- as.integer(arguments[3])
alpha <- as.numeric(arguments[4])
cap <- as.numeric(arguments[5])
X <- matrix(readBin(file.path(arguments[1], "X.bin"), "double", n * p), n, p)
y <- readBin(file.path(arguments[1], "y.bin"), "double", n)
is_binary <- all(X == 0 | X == 1)
frame <- data.frame(X, y = y)
if (is_binary) {
  frame[] <- lapply(frame, function(column) factor(as.integer(column)))
  X <- Matrix::Matrix(X, sparse = TRUE)
}

non_causal <- function(X, y) {
  list(which(coef(cv.glmnet(X, y, family = "binomial"), s = "lambda.min")[-1] != 0))
}

causal <- function(data) {
  around <- function(node) learn.nbr(data, node, "si.hiton.pc", alpha = alpha, max.sx = 3)
  near <- around("y")
  others <- setdiff(unlist(lapply(near, around)), c("y", near))
  # learn.nbr does not return separating sets, so all the neighbours stand in for one.
  spouses <- Filter(function(other) ci.test("y", other, near, data = data)$p.value <= alpha, others)
  blanket <- c(near, spouses)
  if (length(blanket) == 0) return(list(NULL, NULL, NULL))
  local <- data[c(blanket, "y")]
  graph <- if (is_binary) {
    cpdag(mmhc(local, restrict.args = list(alpha = alpha, max.sx = 3)))
  } else {
    pc.stable(local, alpha = alpha, max.sx = 3)
  }
  lapply(list(blanket, nbr(graph, "y"), parents(graph, "y")), match, names(data))
}

stage <- function(work, n_sets) {
  start <- sum(proc.time()[1:2])
  spent <- function() sum(proc.time()[1:2]) - start
  setTimeLimit(cpu = cap, transient = TRUE)
  sets <- tryCatch(suppressWarnings(work), error = function(error) {
    if (spent() < cap) stop(error)
    rep(list("capped"), n_sets)
  })
  setTimeLimit()
  list(seconds = spent(), sets = sets)
}

set.seed(0)
for (line in readLines(file.path(arguments[1], "held.txt"))) {
  held <- as.integer(strsplit(line, " ")[[1]])
  kept <- X[-held, ]
  data <- frame[-held, ]
  first <- stage(non_causal(kept, y[-held]), 1)
  second <- stage(causal(data), 3)
  sets <- vapply(c(first$sets, second$sets), paste, "", collapse = " ")
  writeLines(c(format(first$seconds), format(second$seconds), sets))
}
