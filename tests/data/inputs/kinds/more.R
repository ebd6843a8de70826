# Writes the files that only R can make. Run it in this folder.
clean <- data.frame(y = rep(0:1, each = 6), x = c(1, 2, 3, 5, 7, 9, 4, 6, 8, 10, 11, 12))

haven::write_sas(clean, "sas.sas7bdat")

fit <- glm(y ~ x, binomial, clean)
helper <- compiler::cmpfun(function(a) a + 1)
save(fit, helper, clean, file = "with-model.RData", compress = "xz")

old <- data.frame(y = rep(c("sain", "d\xe9c\xe8s"), each = 6), x = clean$x)
names(old)[2] <- "Gr\xf6\xdfe"
saveRDS(old, "latin1.rds", version = 2)

classes <- clean
classes$falling <- 12:1
classes$sorted <- sort(clean$x)
classes$text <- as.character(c(clean$x[-1], NA))
classes$counts <- as.character(c(1:11, NA))
classes$listed <- as.list(1:12)
classes$wide <- matrix(1:24, 12)
classes$day <- as.Date("2024-01-01") + 0:11
classes$time <- as.POSIXct("2024-01-01", tz = "UTC") + c(0:10, NA)
classes$stay <- as.difftime(clean$x, units = "days")
classes$big <- bit64::as.integer64(2)^60 + c(1:11, NA)
classes$status <- haven::labelled(clean$y + 1, c(well = 1, ill = 2))
classes$ranged <- haven::labelled_spss(c(1:10, 97, 99), na_range = c(90, 99))
classes$rising <- ordered(rep(c(1, 2, 10), 4))
classes$jumbled <- ordered(rep(c("1", "2", "10"), 4))
classes$gaps <- ordered(c(NA, "?", rep(c("b", "a"), 5)), c("c", "b", "a", "?"))
rownames(classes) <- letters[1:12]
saveRDS(classes, "classes.rds")
saveRDS(clean, "ascii.rds", ascii = TRUE)
saveRDS(list(clean), "list.rds")
