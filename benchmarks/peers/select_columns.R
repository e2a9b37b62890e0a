# Usage: TOOL FOLDER. The folder holds X.bin and y.bin (doubles, by column); TOOL is boruta or iamb.
# Prints the CPU seconds of the search, the process's peak memory in MB, and the 0-based columns.
arguments <- commandArgs(trailingOnly = TRUE)
doubles <- function(name) {
  path <- file.path(arguments[2], name)
  readBin(path, "double", file.size(path) / 8)
}
typed <- function(values) if (all(values %in% 0:1)) factor(values) else values
y <- typed(doubles("y.bin"))
source <- file(file.path(arguments[2], "X.bin"), "rb")
p <- file.size(file.path(arguments[2], "X.bin")) / 8 / length(y)
X <- list2DF(lapply(seq_len(p), function(j) typed(readBin(source, "double", length(y)))))
close(source)
names(X) <- paste0("x", seq_len(p) - 1)

set.seed(0)
if (arguments[1] == "boruta") {
  suppressMessages(library(Boruta))
  search <- function() getSelectedAttributes(Boruta(X, y, getImp = getImpRfZ, num.threads = 1))
} else {
  suppressMessages(library(bnlearn))
  X$y <- y
  search <- function() learn.mb(X, "y", method = "iamb", alpha = 0.05 / p)
}
seconds <- sum(system.time(found <- search())[1:2])
peak <- grep("VmHWM", readLines("/proc/self/status"), value = TRUE)
cat(seconds, as.numeric(gsub("\\D", "", peak)) / 1024, sub("x", "", found))
