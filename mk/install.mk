# The program, its simulator and the course travel as one folder, which works wherever it is put.
.PHONY: install dist

SHARED_FILES := lessons kernels solutions lua support docs
DIST_NAME := cudalab-$(VERSION)-$(shell uname -m)
# What a machine with only a C library may lack.
BUNDLED_LIBRARIES := lua|jansson|md4c|xxhash|ncurses|tinfo|png|z\.

define copy_program_to
rm -rf "$(1)"
install -d "$(1)/share"
install -s -m 755 $(BUILD)/cudalab $(BUILD)/libcudalab-sim.so "$(1)"
cp -R $(SHARED_FILES) README.md "$(1)/share"
chmod -R a+rX,go-w "$(1)"
endef

install: all
	$(call copy_program_to,$(DESTDIR)$(PREFIX)/lib/cudalab)
	install -d "$(DESTDIR)$(PREFIX)/bin"
	ln -sfn ../lib/cudalab/cudalab "$(DESTDIR)$(PREFIX)/bin/cudalab"

dist: all
	rm -rf $(BUILD)/$(DIST_NAME)
	$(MAKE) --no-print-directory install DESTDIR= PREFIX=$(BUILD)/$(DIST_NAME)
	ldd $(BUILD)/cudalab | awk '$$1 ~ /^lib($(BUNDLED_LIBRARIES))/ { print $$3 }' | \
		xargs cp -L -t $(BUILD)/$(DIST_NAME)/lib/cudalab
	tar -C $(BUILD) --owner=0 --group=0 -czf $(BUILD)/$(DIST_NAME).tar.gz $(DIST_NAME)
